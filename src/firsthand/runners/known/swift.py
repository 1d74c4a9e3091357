from firsthand.runners.model import Runner

TEST = Runner(
    "swift test",
    "swift test",
    verb="test",
    filters="--filter= --skip= -s|--specifier=",
    idle="list -l|--list-tests",
    neutral="-v -q -j|--jobs=",
    other="-c|--configuration= --package-path= -Xswiftc= -Xcc= -Xlinker=",
    markers=(("Package.swift", "swift test"),),
)
