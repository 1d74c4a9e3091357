"""Where a command writes. The commands are only classified."""

import pytest

from firsthand.argv.values import join
from firsthand.shell import explain


def places(command):
    marks = {"file": "", "remove": "-"}
    return " ".join(
        marks[write.kind] + (join(write.cwd, write.path) or "?") if write.kind in marks else write.kind
        for write in explain(command).writes
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd a && (cd b; touch x) && touch y", "a/b/x a/y"),
        ("pushd a; touch x; popd; touch y", "a/x y"),
        ("mkdir -p /tmp/w && cd /tmp/w\ntouch x", "/tmp/w /tmp/w/x"),
        ("cd a || exit 1; touch x", "a/x"),
        ("test -d a && cd a; touch x", "?"),
        ("cd $somewhere; touch x /tmp/y", "? /tmp/y"),
        ("cd a && ls > x", "a/x"),
        ("cd a > x", "x"),
        ("env -C a rm x; git -C b rm y", "-a/x -b/y"),
        ('cd "$(git rev-parse --show-toplevel)" && touch x', "$ROOT/x"),
        ('d=$(mktemp -d) && echo > "$d/x"', "$TMPDIR/tmp.XXXXXXXXXX $TMPDIR/tmp.XXXXXXXXXX/x"),
        ("touch $HOME/a ~/b '~/c' ${TMPDIR:-/tmp}/d", "~/a ~/b ./~/c $TMPDIR/d"),
        ("cd a; touch $PWD/x", "$PWD/a/x"),
        ("export out=/tmp/o; ls > $out", "/tmp/o"),
        ("out=$TMPDIR/o bash -c 'ls > \"$out\"'", "$TMPDIR/o"),
        ("for f in a b; do rm $f.{c,h}; done", "-a.c -a.h -b.c -b.h"),
        ('for f in /tmp/*.log; do rm "$f"; done', "-/tmp/*.log"),
        ("find /tmp/w -name '*.o' -delete", "-/tmp/w/**/*.o"),
        ("ls | xargs rm", "-?"),
        ("mv a b dest", "dest -a -b"),
        ("sed -i '' -e 1d a b", "a b"),
        ("perl -0pi -e 's/a/b/' a", "a"),
        ("chmod -x a; chmod -R 755 b", "a b"),
        ("git apply <<'E'\n--- a/x.py\n+++ b/x.py\nE", "x.py"),
        ("git add . && git commit -m \"$(cat <<'E'\nrm > it's (done)\nE\n)\"", "housekeeping housekeeping"),
        ("git checkout -b topic origin/main", "housekeeping"),
        ("git checkout main -- a; git reset --hard", "a ?"),
        ("git clone --depth 1 url /tmp/c", "/tmp/c"),
        ("npm ci", "packages"),
        ("npm pkg set a=b", "packages package.json"),
        ("cargo +nightly add x", "packages Cargo.toml"),
        ("yarn workspace web add x", "packages ?"),
        ("go mod tidy -diff", ""),
        ("git format-patch -1; git format-patch -o out -1; git format-patch --stdout -1", "? out"),
        ("gh run download 1 -D out; gh release download v1 -O -", "out"),
        ("fd -e go -x sed -i 1d {}", "?"),
        ("npm install -D x", "packages package.json"),
        ("npm install -g x", "packages"),
        (".venv/bin/pip3 install -e .", "packages"),
        ("uv run --with x python -c \"open('a', 'w')\"", "a"),
        ("python - <<'E'\nfrom pathlib import Path\np = Path('a') / 'b'\np.write_text('\\d')\nE", "a/b"),
        ('python -c \'import os as o; o.rename("a", "b")\'', "-a b"),
        ("python -c 'import sys; open(sys.argv[1], mode=\"a\")'", "?"),
        ("d=/tmp; python - <<E\nopen('$d/x', 'w')\nE", "/tmp/x"),
        ("python - <<E\nopen('$d/x', 'w')\nE", "?"),
        ('python -c \'import sys; sys.stdout.write(open("w").read().replace("a", "b"))\'', ""),
        ('python -c \'print("os.remove(1)") # open(1, "w")\'', ""),
        ('node -e \'const p = "a"; fs.writeFileSync(p, "fs.rmSync(1)") // fs.rmSync(2)\'', "a"),
        ('perl -e \'open(my $f, ">", "a") or die\'', "a"),
        ("ls > /dev/null 2>&1 >&2 | tee >(wc)", ""),
    ],
)
def test_writes_are_reported_with_their_paths(command, expected):
    assert places(command) == expected


def test_a_copy_names_what_would_appear_in_a_folder():
    assert explain("cp -r src/a.py lib/ dest").writes[0].into == ("a.py", "lib")


def test_only_an_unquoted_star_is_a_pattern():
    assert [write.glob for write in explain("rm *.o '*.c'").writes] == [True, False]


def test_calls_are_listed_without_their_wrappers():
    calls = explain("export A=1; cd x && B=2 timeout 5 env C=3 bash -c 'uv run pytest $K'").calls
    assert [call.argv[0] for call in calls] == ["export", "cd", "uv", "pytest"]
    assert (calls[-1].cwd, dict(calls[-1].env), calls[-1].literal) == ("x", {"A": "1", "B": "2", "C": "3"}, False)
