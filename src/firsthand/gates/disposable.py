"""Names of what can be made again: build output, dependencies and caches. Each is a pattern for one name."""

import re

# Wherever they are.
_CACHES = (
    r"\.?cache|Caches|caches|_cacache|\.[\w.]+[-_]cache|__pycache__|node_modules|\.npm|\.pnpm-store|DerivedData|"
    r"\.ccache|\.tox|\.nox"
)
_CACHE_PATHS = (
    r"/(?:\.m2/repository|\.cargo/(?:registry|git)|go/pkg/mod|pnpm/store|\.nuget/packages|var/lib/apt/lists)(?:/|$)"
)
# Where git ignores them.
_FOLDERS = (
    r".*cache[sd]?|\.?venv.*|\.?env|site-packages|vendor|deps|bower_components|Pods|\.bundle|\.yarn|\.eggs|.*\.egg-info|"
    r"[._]?build(?:[-_.].*)?|cmake-build.*|bazel-.*|zig-out|dist(?:[-_.].*)?|target|\.?out|\.output|bin|obj|lib|libs|es|"
    r"esm|cjs|pkg|debug|release|gen|_*\.?generated_*|_?site|storybook-static|\.?te?mp|logs?|cover(?:age)?|htmlcov|"
    r"(?:test|allure)[-_]?(?:results|reports?|output)|(?:playwright|blob)-report|coverage[-_.].*|mutants|.*[-_]te?mp|"
    r"\.nyc_output|\.hypothesis|\.ipynb_checkpoints|\.benchmarks|\.gradle|\.terraform|types|typings|typechain.*|umd|"
    r".*[-_](?:build|dist)|_output|cdk\.out|wheels|wheelhouse|__pypackages__|.*\.dist-info|.*\.dSYM|CMakeFiles|"
    r"staticfiles|elm-stuff|\.(?:serverless|swc|lake|react-router|tanstack|open-next|contentlayer|deps|libs)|"
    r"\.(?:next|nuxt|svelte-kit|astro|angular|turbo|nx|vite|docusaurus|expo|dart_tool|stack-work|direnv|pixi)"
)
_FILES = (
    r".*\.(?:o|a|so|dylib|dll|exe|obj|class|jar|war|wasm|py[cod]|whl|egg|gem|vsix|test|map|d\.ts|min\.js|min\.css|"
    r"tsbuildinfo|log(?:\.\d+)?|out|prof|profraw|gcda|gcno|lcov|aux|toc|tmp|pid|lock|lockb|sw[po]|orig|rej)|.*cache.*|"
    r".*\.(?:rlib|lo|la|pdb|cpuprofile|heapsnapshot|pprof|profdata|gcov|stackdump|snap\.new|d\.[cm]ts|pb\.(?:go|cc|h))|"
    r".*_pb2(?:_grpc)?\.pyi?|.*-\d+\.\d+\.\d+[\w.-]*\.(?:tgz|tar\.gz)|perf\.data|core(?:\.\d+)?|tags|TAGS|"
    r"cover(?:age)?(?:[-_]\w+)?\.(?:html|json|xml|txt)|lcov\.info|(?:test[-_])?(?:report|results)\.xml|\.testmondata|"
    r"\.dmypy\.json|compile_commands\.json|config\.status|Makefile\.in|"
    r"package-lock\.json|pnpm-lock\.yaml|\.coverage.*|coverage\.\w+|junit.*\.xml|_version\.py|\.DS_Store|Thumbs\.db"
)


def is_in_cache(path: str) -> bool:
    return bool(re.search(_CACHE_PATHS, path)) or any(re.fullmatch(_CACHES, name) for name in path.split("/"))


def is_output_folder(name: str) -> bool:
    return bool(re.fullmatch(_FOLDERS, name, re.IGNORECASE))


def is_output_file(name: str) -> bool:
    return bool(re.fullmatch(_FILES, name))
