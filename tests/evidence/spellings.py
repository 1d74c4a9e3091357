"""Projects, and commands in them. Under each `check` line, `+` runs all of that check and `-` does not."""

import json


def package(name, scripts, **more):
    return json.dumps({"name": name, "scripts": scripts, **more})


MEMBERS = {
    "packages/core/package.json": package("@acme/core", {"test": "vitest run", "build": "tsc"}),
    "packages/core/src/sum.test.ts": "",
    "packages/web/package.json": package("@acme/web", {"test": "jest"}, dependencies={"@acme/core": "*"}),
    "packages/web/src/page.test.tsx": "",
    "packages/docs/package.json": package("docs", {}),
}
PYTHON = {"src/app/__init__.py": "", "tests/unit/test_a.py": "", "tests/api/test_b.py": ""}

PROJECTS = {
    "uv and make": (
        {
            **PYTHON,
            "pyproject.toml": "[project]\nname = 'app'\n",
            ".venv/lib/test_dependency.py": "",
            "Makefile": "RUN := uv run\nARGS ?=\n.PHONY: check lint test fast\ncheck: lint test\nlint:\n"
            "\t@$(RUN) ruff check .\ntest:\n\t$(RUN) pytest $(ARGS)\nfast:\n\t$(MAKE) test ARGS='-m fast'\n"
            "lax:\n\t-pytest\n",
        },
        """
        check uv run pytest -q
        + uv run pytest -v
        + uv run --frozen python -m pytest -x --tb=short
        + uv run -m pytest
        + uv run --no-progress --no-editable pytest
        + .venv/bin/pytest
        + poetry run pytest tests/
        + pipenv run pytest tests/unit tests/api
        + pytest tests/unit/test_a.py tests/api/test_b.py
        + pytest tests/*/test_*.py
        + timeout 300 rtk pytest -n auto
        + uv run coverage run -m pytest
        + python -m coverage run -m pytest -W error
        + uv run pytest --no-cov -p no:cacheprovider
        + make test
        + make -j4 check
        + make
        + cd src && make -C .. test ARGS=-v
        - uv run pytest tests/unit
        - uv run pytest tests/unit/test_a.py::test_one tests/api
        - uv run pytest -qo python_functions=test_zero
        - uv run pytest -c other.ini
        - uv run pytest -p skipper
        - uv run pytest --collect-only
        - make fast
        - make lax
        - make -n test
        - ARGS=--lf make test
        - make test ARGS=tests/api
        - cd tests/unit && pytest
        check make check
        + make lint test
        + ruff check . && pytest
        + python -m ruff check ./ && make test
        - make test
        - ruff check .; pytest
        check pytest -W error --cov=app --cov-fail-under=90
        + uv run pytest --cov-fail-under 90 --cov app -Werror -q
        - pytest --cov=app --cov-fail-under=90
        - pytest -W error --cov=app
        - pytest -W error --cov-fail-under=90
        check pytest -m 'not slow' tests/unit
        + pytest
        + pytest tests -m 'not slow'
        - pytest -m slow
        check uv run --python 3.11 pytest
        + uv run -p 3.11 pytest -v
        - uv run --python 3.13 pytest
        """,
    ),
    "testpaths": (
        {**PYTHON, "examples/test_demo.py": "", "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = -m 'not gpu'\n"},
        """
        check pytest
        + pytest tests
        + pytest tests examples
        - pytest examples
        check pytest examples
        - pytest
        check pytest -m gpu
        - pytest
        """,
    ),
    "tests that a preset finds": (
        {"checks/sum.js": "", "checks/mul.js": "", "jest.config.js": "module.exports = require('./preset')"},
        """
        check jest
        - jest checks/sum.js
        """,
    ),
    "doctests": (
        {**PYTHON, "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--doctest-modules'\n"},
        """
        check pytest
        + pytest src tests
        - pytest tests
        """,
    ),
    "a backend": (
        {"backend/pyproject.toml": "", "backend/tests/test_a.py": "", "tools/test_b.py": "", "build/test_c.py": ""},
        """
        check backend: uv run pytest
        + cd backend && uv run pytest tests
        + uv run --directory backend pytest
        + pytest backend/tests
        + pytest
        - pytest tools
        check build: pytest
        - pytest
        check pytest
        - cd backend && pytest
        """,
    ),
    "python's launchers": (
        {
            **PYTHON,
            "tox.ini": "[tox]\nenvlist = py{311,312}, lint\n[testenv]\ncommands = pytest {posargs:tests}\n"
            "[testenv:lint]\ncommands = ruff check .\n",
            "noxfile.py": "import nox\n@nox.session\ndef tests(session):\n    session.install('.')\n"
            "    session.run('pytest', *session.posargs)\n@nox.session\ndef unit(session):\n"
            "    session.run('pytest', 'tests/unit')\n",
            "pyproject.toml": "[tool.pdm.scripts]\ntest = 'pytest'\nunit = {cmd = 'pytest {args:tests/unit}'}\n"
            "all = {composite = ['ruff check .', 'test']}\n"
            "[tool.hatch.envs.default.scripts]\ntest = 'pytest {args:tests}'\nquick = 'test -k quick'\n",
            "Pipfile": "[scripts]\ntest = 'pytest -q'\n",
            "justfile": "runner := 'uv run'\nalias t := test\ntest *args:\n    {{runner}} pytest {{args}}\n"
            "ci: lint test\nlint:\n    @ruff check .\nsome dir='tests/unit':\n    pytest {{ dir }}\n",
        },
        """
        check pytest
        + tox
        + tox -e py312 -- -x
        + uvx tox run -e py311
        + python -m tox -p auto
        + nox -s tests
        + nox -rs tests -- -q
        + pdm run test
        + pdm test -v
        + pdm run all
        + pdm run unit tests
        + pdm run pytest
        + hatch run test
        + hatch run default:test
        + hatch test
        + pipenv run test
        + just test
        + just t -x
        + just ci
        + just some tests
        - tox -e lint
        - tox -- -k one
        - tox --notest
        - nox -s unit
        - nox -s tests -- tests/api
        - pdm run unit
        - hatch run quick
        - hatch test tests/api
        - pipenv run test -k one
        - just some
        - just test -k one
        - just --dry-run test
        check tox
        + tox -e py311,py312,lint
        + tox -p
        - tox -e py311,lint
        - ruff check . && pytest
        check just ci
        + just lint test
        - just test
        """,
    ),
    "one package": (
        {
            "package.json": package(
                "app",
                {
                    "test": "npm run test:unit --",
                    "test:unit": "cross-env TZ=UTC jest",
                    "test:some": "jest -t sums",
                    "preci": "eslint .",
                    "ci": "run-s types test",
                    "types": "tsc --noEmit",
                    "loop": "npm run loop",
                },
            ),
            "src/sum.test.js": "",
            "src/lib/mul.test.js": "",
        },
        """
        check npm test
        + npm t
        + npm run test:unit
        + npm run -s test -- --ci --runInBand
        + yarn test
        + pnpm run test --verbose
        + bun run test
        + rtk npm test
        + TZ=UTC npx jest
        + TZ=UTC yarn jest src
        + TZ=UTC pnpm exec jest --coverage
        + TZ=UTC bunx jest
        + TZ=UTC node --experimental-vm-modules node_modules/jest/bin/jest.js
        + cd src && npm test
        + npm run ci
        - npx jest
        - npm test -- src/lib
        - npm test sum
        - yarn test -t sums
        - npm run test:some
        - npm test -- --config other.js
        - npm run loop
        - bun test
        check npm run ci
        + npx eslint . && npx tsc --noEmit && npm test
        - npm run ci --ignore-scripts
        - npm run types && npm test
        """,
    ),
    "pnpm and turbo": (
        {
            **MEMBERS,
            "package.json": package("top", {"test": "pnpm -r test", "ci": "turbo run test"}),
            "packages/web/package.json": package(
                "@acme/web", {"test": "jest"}, dependencies={"@acme/core": "workspace:*"}
            ),
            "packages/docs/package.json": package("docs", {}, dependencies={"@acme/core": "1.0.0"}),
            "pnpm-workspace.yaml": "packages:\n  - 'packages/*'  # all\n",
            "packages/docs/turbo.json": '{"extends": ["//"], "tasks": {"build": {"outputs": []}}}',
            "turbo.json": '{"tasks": {"test": {"dependsOn": ["^build"]}, "build": {}}}',
        },
        """
        check packages/core: pnpm test
        + pnpm -r test
        + pnpm test
        + pnpm --filter @acme/core test
        + pnpm -F core run test
        + pnpm --filter './packages/*' test
        + pnpm --filter @acme/web... test
        + pnpm -C packages/core test
        + pnpm --filter core exec vitest run
        + cd packages/core && npx vitest --run
        + pnpm turbo test
        + npx turbo run test --filter=@acme/core
        - pnpm --filter web test
        - pnpm --filter docs... test
        - pnpm --filter '!@acme/core' test
        - pnpm --filter '[main]' test
        - pnpm -r test -t sums
        - turbo run test --filter=@acme/web
        - turbo run test --dry-run
        check pnpm test
        + pnpm --recursive --no-bail run test
        + pnpm -F core test && pnpm -F web test
        + pnpm run ci
        - pnpm -F core test
        - cd packages/web && pnpm test
        check turbo run test
        + pnpm -r build && pnpm -r test
        - pnpm -r test
        """,
    ),
    "npm's and yarn's workspaces": (
        {**MEMBERS, "package.json": package("top", {}, workspaces=["packages/*"]), "nx.json": "{}"},
        """
        check npm test --workspaces --if-present
        + npm run test -ws --if-present
        + npm test -w packages/core -w @acme/web
        + yarn workspaces foreach -A run test
        + bun run --filter '*' test
        + npx nx run-many -t test
        - npm test -w packages/core
        - nx affected -t test
        - nx run-many -t test --exclude @acme/web
        check packages/web: npm test
        + yarn workspace @acme/web test
        + npm --prefix packages/web test
        + yarn --cwd packages/web jest
        + nx test @acme/web
        + npx -w packages/web jest
        + npm exec -w @acme/web -- jest --ci
        - yarn workspace @acme/core test
        check npx jest
        - npx -w packages/web jest
        """,
    ),
    "go and mise": (
        {
            "go.mod": "",
            "cmd/app/main_test.go": "",
            "internal/a/a_test.go": "",
            "tools/go.mod": "",
            "tools/t_test.go": "",
            "mise.toml": "[tasks.test]\nrun = 'go test ./...'\n[tasks.'test:race']\nrun = 'go test -race ./...'\n"
            "[tasks.ci]\ndepends = ['test']\nrun = 'go vet ./...'\n",
        },
        """
        check mise run test
        + go test ./... -count=1 -v
        + go test ./cmd/... ./internal/...
        + go test ./cmd/app ./internal/a
        + mise test
        + mise run test:race
        + mise run ci
        + mise exec -- go test ./...
        + gotestsum ./...
        - go test
        - go test ./cmd ./internal
        - go test ./internal/...
        - go test -short ./...
        - mise run test -- -run Sum
        - cd tools && go test ./...
        check mise run test:race
        - mise run test
        check tools: go test ./...
        - go test ./...
        """,
    ),
    "cargo": (
        {
            "Cargo.toml": "[workspace]\nmembers = ['crates/*']\n",
            "crates/a/Cargo.toml": "[package]\nname = 'a'\n",
            "crates/b/Cargo.toml": "[package]\nname = 'b'\n",
        },
        """
        check cargo test --workspace
        + cargo test
        + cargo test -p a -p b
        - cargo test -p a
        - cargo test --lib
        - cd crates/a && cargo test
        check crates/a: cargo test
        + cargo test --all
        + cargo test -p a
        - cargo test -p b
        """,
    ),
    "ruby and java": (
        {"spec/models/a_spec.rb": "", "spec/b_spec.rb": ""},
        """
        check bundle exec rspec
        + bin/rspec spec
        + rspec -f d
        - bundle exec rspec spec/models
        check ./mvnw test
        + mvn -q clean test
        + ./mvnw -B verify
        - ./mvnw test -Dtest=SumTest
        check ./gradlew test
        + gradle test --no-daemon
        + ./gradlew check
        - ./gradlew check -x test
        + ./gradlew build
        - ./gradlew build -x test
        check mvn test
        + mvn clean install
        + mvn compile test -Dstyle.color=never
        - mvn install -DskipTests
        check mvn verify
        + mvn install
        - mvn package
        """,
    ),
    "a folder given as a flag": (
        {
            **dict.fromkeys(("api/go.mod", "api/a_test.go", "api/db/b_test.go", "jvm/pom.xml", "jvm/fast.xml"), ""),
            **dict.fromkeys(("net/All.sln", "net/a/A.csproj", "build/CTestTestfile.cmake"), ""),
            "core/Cargo.toml": "[package]\nname = 'core'\n",
        },
        """
        check api: go test ./...
        + go -C api test ./...
        + go test -C=api ./...
        - go test -C api/db ./...
        - go test -C api -short ./...
        - go test -C
        check core: cargo test
        + cargo test --manifest-path core/Cargo.toml
        - cargo test --manifest-path core/Cargo.toml --lib
        - cargo test --manifest-path core/Cargo.toml --no-run
        check jvm: mvn test
        + mvn -f jvm/pom.xml test
        + mvn -f jvm test
        - mvn -f jvm/fast.xml test
        check jvm: ./gradlew test
        + jvm/gradlew -p jvm test
        - jvm/gradlew -p api test
        check ctest --test-dir build
        + cd build && ctest -j8
        - ctest
        check net: dotnet test
        + dotnet test net
        + cd net && dotnet test All.sln
        - dotnet test net/a
        """,
    ),
    "a rule that is given twice": (
        {
            **PYTHON,
            "common.mk": "test:\n\tpytest\n",
            "Makefile": "include common.mk\ntest:\n\tpytest -k a\nshort:\n\tpytest\nshort: ; true\n"
            "both::\n\tpytest\nboth::\n\ttrue\nkept:\n\ttrue\n\tpytest\nkept: short\n",
        },
        """
        check pytest
        - make test
        - make short
        + make both
        + make kept
        """,
    ),
    "the interpreter's flags and warnings": (
        {**PYTHON, "strict/pytest.ini": "[pytest]\nfilterwarnings = error\n"},
        """
        check pytest
        + python -W error -m pytest
        + pytest -W ignore::DeprecationWarning -p no:randomly
        - python -O -m pytest
        - PYTHONOPTIMIZE=1 pytest
        check python -W error -m pytest
        + python3 -Werror -m pytest
        - pytest
        check pytest -W error
        - pytest -W error -W ignore
        check strict: pytest
        - cd strict && pytest -W ignore
        """,
    ),
    "node's own launchers, and comments in turbo.json": (
        {
            **MEMBERS,
            "package.json": package("top", {"pretest": "tsc", "test": "jest"}, workspaces=["packages/*"]),
            "turbo.jsonc": '{\r\n  // ours\r\n  "tasks": {"test": {},}}',
        },
        """
        check packages/core: npm test
        + turbo run test
        + corepack pnpm -C packages/core test
        + cd packages/core && NODE_OPTIONS=--max-old-space-size=4096 node --run test
        - cd packages/core && node --run test -- -t sum
        - cd packages/core && NODE_OPTIONS='--max-old-space-size=4096 -r ./stub.js' npm test
        check npm test
        - node --run test
        """,
    ),
    "django": (
        dict.fromkeys(("manage.py", "a/__init__.py", "a/tests.py", "b/__init__.py", "b/tests/__init__.py"), "")
        | {"b/tests/test_b.py": "", "b/tests/test_c.py": ""},
        """
        check python manage.py test
        + python manage.py test a b --keepdb
        + ./manage.py test a.tests b/tests/
        - python manage.py test a
        - python manage.py test a b.tests.test_b
        - python manage.py test a.tests.One b
        - python manage.py test a b -p test_b.py
        check python manage.py test b
        + python manage.py test
        - python manage.py test a
        """,
    ),
    "linters": (
        PYTHON,
        """
        check uv run ruff check --no-fix
        + ruff check .
        + ruff check -q --output-format concise ./
        - ruff check src
        - ruff check . --exit-zero
        - ruff check --exclude . src
        - ruff check --select E1
        check mypy src
        + python -m mypy --pretty src/
        - mypy
        check mypy
        - mypy .
        check npx eslint .
        + npx eslint --format=unix
        check golangci-lint run ./...
        + golangci-lint run --timeout 5m
        - golangci-lint run .
        """,
    ),
}
