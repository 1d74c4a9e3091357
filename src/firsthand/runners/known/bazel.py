from firsthand.runners.model import Runner

TEST = Runner(
    "bazel test",
    "bazel test //...",
    verb="test",
    filters="--test_filter= --test_tag_filters= --test_size_filters=",
    idle="--nobuild",
    neutral="-k|--keep_going -j|--jobs= --color= --test_output=",
    other="-c|--compilation_mode= --config=",
)
