from firsthand.runners.model import Runner


def one_dash(name: str) -> str:
    """`-run`, `--run` and `-test.run` are one flag."""
    return "-" + name.lstrip("-").removeprefix("test.")


TEST = Runner(
    "go test",
    "go test ./...",
    verb="test",
    filters="-run= -skip= -short",
    idle="-c -n -list= -count=0 -run=^$",
    neutral="-v -race -cover -failfast -json -fullpath -count=1 -short=false -timeout= -p= -parallel= -coverprofile= "
    "-covermode=",
    other="-C= -o= -count= -tags= -coverpkg= -cpu= -shuffle= -vet= -exec= -bench= -benchtime= -fuzz= -fuzztime= "
    "-mod= -modfile= -overlay= -ldflags= -gcflags= -asmflags= -toolexec= -outputdir= -cpuprofile= "
    "-memprofile= -trace=",
    narrowing="-run -skip -short",
    overriding=r"-(?:exec|overlay) .*",
    fail_fast="-failfast",
    subfolders="...",
    bundles=False,
    passes_on=True,
    normalise=one_dash,
    preset="GOFLAGS",
    readers="go:Go",
    markers=(("go.mod", "go test ./..."),),
)
GOTESTSUM = TEST._replace(
    name="gotestsum",
    example="gotestsum ./...",
    verb="",
    neutral=TEST.neutral + " -f|--format= --junitfile= --jsonfile=",
    fail_fast="",
    readers="",
)
