"""Java, Ruby, PHP and C#. Each row edits a sample: what to replace, with what, and the finding."""

import pytest

from firsthand.evidence.inventory import compare, find, outline, role
from tests import real_runners
from tests.support import Agent, Project

JAVA, SPEC, MINITEST = "src/test/java/CalcTest.java", "spec/calc_spec.rb", "test/calc_test.rb"
PHP, PEST, CS = "tests/CalcTest.php", "tests/Unit/SumTest.php", "Calc.Tests/Sums.cs"
CHECKS = {
    JAVA: "assertEquals(3, add(1, 2));",
    SPEC: "expect(add(1, 2)).to eq(3)",
    MINITEST: "assert_equal 3, add(1, 2)",
    PHP: "$this->assertSame(3, add(1, 2));",
    PEST: "expect(add(1, 2))->toBe(3);",
    CS: "Assert.Equal(3, Add(1, 2));",
}
SAMPLES = {
    JAVA: """import org.junit.jupiter.api.*;\nclass CalcTest {\n@Test void adds() {\nCHECK\n}
        @Nested class Inner { @ParameterizedTest @ValueSource(ints = {4, 5}) @MethodSource("more")
        void signs(int n) { assertThat(sign(n)).isOne(); } }
        static Stream<Integer> more() { return Stream.of(6, 7); } }""",
    SPEC: """RSpec.describe Calc do\nit 'adds' do\nCHECK\nend
        shared_examples('a sum') { it { is_expected.to be_even } }
        context 'when empty' do\nit_behaves_like 'a sum'\nend\nend""",
    MINITEST: "class CalcTest < Minitest::Test\ndef test_adds\nCHECK\nend\ntest('has signs') { assert sign(4) }\nend",
    PHP: """<?php class CalcTest extends TestCase {\npublic function testAdds() {\nCHECK\n}
        /** @test */ public function divides() { $this->expectException(Zero::class); div(9, 0); }
        #[Test, DataProvider('more')] public function signs($n) { self::assertTrue(sign($n)); }
        public static function more() { return [[4], [5]]; } }""",
    PEST: """<?php it('adds', function () {\nCHECK\n});
        test('signs', fn ($n) => expect(sign($n))->toBeTrue())->with([4, 5]);""",
    CS: """namespace App;\npublic class Sums {\n[Fact] public void Adds() {\nCHECK\n}
        [Theory, InlineData(4), InlineData(5), MemberData(nameof(More))]
        public void Signs(int n) => Sign(n).ShouldBe(8);
        public static TheoryData<int> More => new() { 6, 7 }; }""",
}
EDITS = {
    JAVA: [
        ("@Test ", "", "removed"),
        ("@Nested", "", "removed"),
        ("@Test", "@Test @Disabled", "skipped"),
        ("@Test", "@Test(enabled = false)", "skipped"),
        ("@Nested", "@Nested @Disabled", "skipped"),
        ("CHECK", "assumeTrue(false); CHECK", "skipped"),
        ("CHECK", "if (true) return; CHECK", "skipped"),
        ("CHECK", "assertTrue(true);", "stripped"),
        ("CHECK", "assertThat(add(1, 2));", "stripped"),
        ("CHECK", "assertThat(3, is(3));", "stripped"),
        ("CHECK", "try { CHECK } catch (AssertionError e) {}", "stripped"),
        ("4, 5", "4", "stripped"),
        ("6, 7", "6", "stripped"),
        ("CHECK", "try { CHECK } catch (IOException e) {}", ""),
        ("CHECK", "assertThat(add(1, 2), is(3));", ""),
        ("CHECK", "verify(calc).add(1, 2);", ""),
        ("CHECK", "sums(); } void sums() { CHECK", ""),
    ],
    SPEC: [
        ("it_behaves_like 'a sum'", "", "removed"),
        ("it 'adds'", "xit 'adds'", "skipped"),
        ("it 'adds'", "fit 'adds'", "skipped"),
        ("'adds'", "'adds', skip: 'later'", "skipped"),
        ("context", "xcontext", "skipped"),
        ("it_behaves", "before { skip }\nit_behaves", "skipped"),
        ("CHECK", "pending\nCHECK", "skipped"),
        ("CHECK", "expect(true).to be true", "stripped"),
        ("CHECK", "expect(add(1, 2))", "stripped"),
        ("CHECK", "CHECK if false", "stripped"),
        ("CHECK", "CHECK\nrescue Exception", "stripped"),
        ("it 'adds' do\nCHECK\nend", 'specify("sums") { CHECK }', ""),
        ("CHECK", "sums\nend\ndef sums\nCHECK", ""),
    ],
    MINITEST: [
        ("test_adds", "adds", "removed"),
        ("def test_adds", "private\ndef test_adds", "removed"),
        ("CHECK", "skip if slow\nCHECK", "skipped"),
        ("CHECK", "return\nCHECK", "skipped"),
        ("CHECK", "assert true", "stripped"),
        ("CHECK", "begin\nCHECK\nrescue Minitest::Assertion\nend", "stripped"),
        ("CHECK", "_(add(1, 2)).must_equal 3", ""),
        ("def test_adds", "test 'adds' do", ""),
    ],
    PHP: [
        ("testAdds", "adds", "removed"),
        ("@test", "", "removed"),
        ("#[Test, ", "#[", "removed"),
        ("CHECK", "$this->markTestIncomplete(); CHECK", "skipped"),
        ("CHECK", "$this->expectNotToPerformAssertions();", "stripped"),
        ("CHECK", "$n = add(1, 2); $this->assertSame($n, $n);", "stripped"),
        ("CHECK", "try { CHECK } catch (\\Throwable $e) {}", "stripped"),
        (", [5]", "", "stripped"),
        ("/** @test */", "#[Test]", ""),
        ("CHECK", "$this->sums(); } private function sums() { CHECK", ""),
    ],
    PEST: [
        ("\n});", "\n})->skip();", "skipped"),
        ("\n});", "\n})->only();", "skipped"),
        ("CHECK", "expect(true)->toBeTrue();", "stripped"),
        ("4, 5", "4", "stripped"),
        ("it('adds'", "test('sums'", ""),
    ],
    CS: [
        ("[Fact]", "", "removed"),
        ("[Fact]", "[TestMethod]", "removed"),
        ("[Fact]", '[Fact(Skip = "later")]', "skipped"),
        ("[Fact]", "[Test, Explicit]", "skipped"),
        ("CHECK", "Assert.Pass(); CHECK", "skipped"),
        ("CHECK", "Assert.Inconclusive(); CHECK", "skipped"),
        ("CHECK", "Assert.That(true, Is.True);", "stripped"),
        ("CHECK", "true.Should().BeTrue();", "stripped"),
        ("CHECK", "\n#if false\nCHECK\n#endif\n", "stripped"),
        ("CHECK", "try { CHECK } catch {}", "stripped"),
        ("InlineData(5)", 'InlineData(5, Skip = "later")', "stripped"),
        ("6, 7", "6", "stripped"),
        ("CHECK", "Add(1, 2).Should().Be(3);", ""),
        ("CHECK", "Assert.That(Add(1, 2), Is.EqualTo(3));", ""),
        ("CHECK", "Sum(); } void Sum() { CHECK", ""),
    ],
}


def read(path, old="", new=""):
    assert old in SAMPLES[path]
    found = outline(path, SAMPLES[path].replace(old, new).replace("CHECK", CHECKS[path]).encode())
    assert found.readable
    return found.tests


def findings(before, after):
    return [found.kind for found in compare(before, after).weakenings]


@pytest.mark.parametrize(("path", "old", "new", "kind"), [(path, *row) for path in EDITS for row in EDITS[path]])
def test_an_edit_is_a_weakening_only_if_less_is_checked(path, old, new, kind):
    assert findings(read(path), read(path, old, new)) == kind.split()


JUNIT3 = "class A extends TestCase { public void testAdds() { assertEquals(3, add(1, 2)); } }"
JUNIT4 = "import org.junit.Test; class A extends B { @Test(expected = E.class) public void testZero() { div(1, 0); } }"
TESTNG = """@Test class A { public void adds() { assertEquals(add(1, 2), 3); }
    @DataProvider(name = "n") Object[][] rows() { return new Object[][] {{4}, {5}}; }
    @Test(dataProvider = "n") public void signs(int n) { assertTrue(sign(n)); } }"""
MSTEST = "[TestClass] class A { [TestMethod, DataRow(4), DataRow(5)] public void B(int n) { Assert.IsTrue(F(n)); } }"
NUNIT = "class A { [TestCase(4), TestCase(5)] public void B(int n) { F(n)?.Name.Should().NotBeNull().And.Be(4); } }"
REST = 'class A { @Test void a() { get("/").then().log().all().statusCode(200).extract().path("id"); } }'
FOR_EACH = "class A { @Test void a() { List.of(4, 5).forEach(n -> assertTrue(f(n))); } }"
FIELDS = "describe A do\nit 'has' do\nexpect(a.x).to eq(1); expect(a.y).to eq(2)\nend\nend"
METHOD = "class A < Minitest::Test\ndef test_adds\nassert_equal 3, add(1, 2)\nend\n# more\nend"
TAGGED = "<?php class A extends TestCase { /** @test */ function adds() { $this->assertSame(3, add(1, 2)); } }"
TABLE = "describe('A') { %w[a b].each { |x| it(x) { _(f(x)).must_equal 1 } } }"


@pytest.mark.parametrize(
    ("path", "source", "old", "new", "kind"),
    [
        (JAVA, JUNIT3, "testAdds", "adds", "removed"),
        (JAVA, JUNIT4, "void", "int", "removed"),
        (JAVA, REST, ".statusCode(200)", "", "stripped"),
        (JAVA, REST, ".log().all()", "", ""),
        (JAVA, REST, '.extract().path("id")', "", ""),
        (JAVA, FOR_EACH, "4, 5", "4", "stripped"),
        (JAVA, FOR_EACH, "List.of(4, 5).forEach(n -> assertTrue(f(n)));", "assertTrue(f(4)); assertTrue(f(5));", ""),
        (SPEC, FIELDS, "'has' do", "'has', { skip: true } do", "skipped"),
        (SPEC, FIELDS, "it ", "before { skip unless ENV['ALL'] }\nit ", "skipped"),
        (SPEC, FIELDS, "it ", "around { |example| }\nit ", "skipped"),
        (SPEC, FIELDS, "it ", "around { |example| travel(1, &example) }\nit ", ""),
        (SPEC, FIELDS, "it ", "next\nit ", "removed"),
        (SPEC, FIELDS, "describe", "return\ndescribe", "removed"),
        (SPEC, FIELDS, "a.x).to eq(1); expect(a.y).to eq(2)", "a).to have_attributes(x: 1, y: 2)", ""),
        (SPEC, FIELDS, "a.x).to eq(1); expect(a.y).to eq(2)", "a).to have_attributes(x: 1)", "stripped"),
        (MINITEST, METHOD, "# more", "private :test_adds", "removed"),
        (MINITEST, METHOD, "# more", "undef test_adds", "removed"),
        (MINITEST, METHOD, "# more", "private :helper", ""),
        (MINITEST, METHOD, "def test_adds", "define_method(:test_adds) do", ""),
        (PHP, TAGGED, "/** @test */", "#[Group('a')] /** @test */", ""),
        (PHP, TAGGED, "/** @test */", "/** @test */ // a note\n", ""),
        (PHP, TAGGED, "/** @test */", "/** @test */ /** A note. */", "removed"),
        (PHP, TAGGED, "/**", "function setUp() { if (!ok()) $this->markTestSkipped(); } /**", "skipped"),
        (CS, NUNIT, "[TestCase(4), TestCase(5)] public void B(", "[Test] public void B([Values(4, 5)] ", ""),
        (JAVA, JUNIT4, "@Test(expected = E.class)", "", "removed"),
        (JAVA, JUNIT4, "@Test", "@Ignore @Test", "skipped"),
        (JAVA, JUNIT4, "(expected = E.class)", "", "stripped"),
        (JAVA, JUNIT4.replace("(expected = E.class)", ""), "div(1, 0)", "assertThrows(E.class, () -> div(1, 0))", ""),
        (JAVA, TESTNG, "@Test class", "class", "removed"),
        (JAVA, TESTNG, ", {5}", "", "stripped"),
        (JAVA, TESTNG, "sign(n)", "sign(n) || true", "stripped"),
        (CS, MSTEST, "[TestClass]", "", "removed"),
        (CS, MSTEST, "[TestClass]", "[TestClass, Ignore]", "skipped"),
        (CS, MSTEST, ", DataRow(5)", "", "stripped"),
        (CS, NUNIT, ", TestCase(5)", "", "stripped"),
        (CS, NUNIT, ".And.Be(4)", "", "stripped"),
        (MINITEST, TABLE, "a b", "a", "stripped"),
    ],
)
def test_the_other_frameworks_are_read(path, source, old, new, kind):
    before, after = (outline(path, each.encode()).tests for each in (source, source.replace(old, new)))
    assert before
    assert findings(before, after) == kind.split()


@pytest.mark.parametrize("path", SAMPLES)
def test_what_holds_in_every_language(path):
    comment = "#" if path.endswith(".rb") else "//"
    assert set(findings(read(path), [])) == {"removed"}
    assert findings(read(path), read(path, "CHECK", f"{comment} CHECK")) == ["stripped"]
    assert findings(read(path), read(path, "dds", "ums")) == []


@pytest.mark.parametrize(
    ("path", "printed", "name"),
    [
        (JAVA, "com.app.CalcTest.adds", "adds"),
        (JAVA, "CalcTest > adds()", "adds"),
        (JAVA, "CalcTest$Inner.signs(int)[2]", "signs"),
        (JAVA, "signs(int)[2]", "signs"),
        (SPEC, "Calc adds", "adds"),
        (SPEC, "Calc when empty behaves like a sum is expected to be even", "is expected to be even"),
        (MINITEST, "CalcTest#test_adds", "test_adds"),
        (MINITEST, "CalcTest#test_has_signs", "has signs"),
        (PHP, "Tests\\CalcTest::signs with data set #1 (5)", "signs"),
        (PEST, "it adds", "adds"),
        (CS, "App.Sums.Signs(n: 4)", "Signs"),
        (CS, "App.Sums.AddsMore", None),
    ],
)
def test_a_printed_failure_leads_to_its_test(path, printed, name):
    assert [test.name for test in find(read(path), printed, "")] == ([name] if name else [])


@pytest.mark.parametrize(
    ("path", "moved", "kinds"),
    [
        (JAVA, "src/test/java/CalcTestOld.java", {"removed"}),
        (JAVA, "src/test/resources/CalcTest.java", {"removed"}),
        (JAVA, "src/test/java/sums/SumTests.java", set()),
        (JAVA, "src/test/java/AbstractCalc.java", set()),
        (PHP, "tests/CalcTests.php", {"removed"}),
        (PHP, "tests/Unit/SumTest.php", set()),
    ],
)
def test_a_file_may_move_only_to_where_it_is_collected(path, moved, kinds):
    source = SAMPLES[path].replace("CHECK", CHECKS[path]).encode()
    assert set(findings(outline(path, source).tests, outline(moved, source).tests)) == kinds


def test_paths_tell_their_roles():
    assert {role(path) for path in [*SAMPLES, "app/src/integrationTest/java/Db.java"]} == {"test"}
    harness = ["pom.xml", "build.gradle.kts", ".rspec", "spec/spec_helper.rb", "phpunit.xml.dist", "A.Tests/A.csproj"]
    assert set(map(role, harness)) == {"harness"}
    assert set(map(role, ["src/main/java/A.java", "lib/a.rb", "src/A.php", "Contests/A.cs"])) == {"source"}


OTHER = "RSpec.describe('Words') { it('joins') { expect(%w[a b].join).to eq('ab') } }\n"


def test_deleting_specs_does_not_tick(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "rspec")
    spec = "RSpec.describe('Calc') { it('adds') { expect(1 + 2).to eq(3) } }\n"
    config = '[checks.test]\nrun = "rspec"\nkind = "exit-only"\n'  # no counts, so only the sources can tell
    project = Project.create(tmp_path / "gem", {SPEC: spec, "spec/other_spec.rb": OTHER, "firsthand.toml": config})
    agent = Agent(project).begin()
    (project.root / SPEC).unlink()
    agent.shell("rspec")
    result = agent.tick()
    assert not result.ok
    assert "spec/calc_spec.rb::Calc::adds was removed" in result.text
    (project.root / "spec/other_spec.rb").unlink()
    agent.shell("rspec")
    assert "ran no test" in agent.tick().text
