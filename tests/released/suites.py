"""Tests in many styles, which are only read. Removing the lines that end in `gone` weakens each file."""

SUITES = {
    "more/test_styles.py": '''\
import pytest
from unittest import mock

CASES = [(1, 2), (2, 4), (3, 6)]


def check_double(number, expected):
    assert number * 2 == expected
    assert expected % 2 == 0  # gone


@pytest.mark.parametrize(("number", "expected"), CASES)
def test_double(number, expected):
    """A docstring."""
    check_double(number, expected)


@pytest.mark.parametrize("text", ["a", "b"])
async def test_async(text):
    assert await shout(text) == f"{text.upper()}!"
    assert await shout("") == ""  # gone


class TestErrors:
    def test_raises(self):
        with pytest.raises(ValueError, match="bad"):
            parse("x")
        assert parse("1") == pytest.approx(1.0, abs=0.01)  # gone

    @pytest.mark.skip(reason="later")
    def test_skipped(self):
        assert parse("2") == 2

    def test_mock(self):
        sender = mock.Mock()
        for number in (1, 2):
            notify(sender, number)
            sender.send.assert_called_with(number)

    def test_whole(self):  # gone
        assert parse("3") == 3  # gone
''',
    "more/styles.test.ts": """\
import { describe, expect, it, test } from "vitest";

describe("parse", () => {
  it.each([[1, 2], [2, 4]])("doubles %i", (number: number, expected: number) => {
    expect(double(number)).toBe(expected);
    expect(double(number)).toBeGreaterThan(0); // gone
  });
  describe("errors", function () {
    it(`throws`, async () => {
      await expect(parse("x")).rejects.toThrow(/bad/);
      expect(parse("1")).toEqual({ value: 1 }); // gone
    });
    it.skip("later", () => expect(parse("2")).toBeTruthy());
  });
});
test("whole", () => expect(parse("3")).toBe(3)); // gone
""",
    "more/styles_test.go": """\
package more

import "testing"

func TestDouble(t *testing.T) {
	cases := []struct{ number, want int }{{1, 2}, {2, 4}}
	for _, each := range cases {
		t.Run("case", func(t *testing.T) {
			if got := Double(each.number); got != each.want {
				t.Errorf("got %d", got)
			}
		})
	}
	if Double(0) != 0 { t.Fatal("zero") } // gone
}

func TestWhole(t *testing.T) { if Double(3) != 6 { t.Fail() } } // gone
""",
    "more/lib.rs": """\
pub fn double(number: i32) -> i32 { number * 2 }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles() {
        assert_eq!(double(2), 4);
        assert!(double(1) > 0); // gone
    }

    #[test]
    #[should_panic(expected = "overflow")]
    fn overflows() { double(i32::MAX); }

    #[test] fn whole() { assert_ne!(double(3), 5); } // gone
}
""",
}


def weaken(text):
    return "".join(line for line in text.splitlines(keepends=True) if not line.endswith(" gone\n"))
