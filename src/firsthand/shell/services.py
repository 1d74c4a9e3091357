"""Commands that empty a database, a volume or a bucket, where no copy can be kept."""

import re
from typing import NamedTuple

from firsthand.argv.options import Options
from firsthand.argv.values import base_name
from firsthand.shell.analysis import Call

# Words in front of the tool, as in `bundle exec rails` and `python manage.py`.
_LAUNCHER = r"python[\d.]*|php|ruby|node|bundle|spring|pnpm|yarn|npm|bun|dotenv|sail|exec|run|dlx|x|-.*|\.env.*"
_HARMLESS = r" (?:--help|-help|help|--version|--dry-?run(?:=(?!none)\w+)?|--pretend)(?= )"
_TEST_DATABASE = r"(?:_ENV|--env|--environment)[= ]test|DATABASE_URL=\S*[/_]test(?![a-z])|--settings[= ]\S*test"
_ANY = r"(?: \S+)*?"
_OPTIONS = r"(?: -\S+(?: [^-\s]\S*)??)*?"
_MIGRATE = "Migrate forward or use a test database, or ask the user to run it."
_RENAME = "Rename the database instead, or ask the user to run it."
_BY_NAME = "Remove what you made by name, or ask the user to run it."


class Service(NamedTuple):
    """A row of the table. The tests try its examples."""

    programs: str
    arguments: str  # a pattern for how they begin, each after a space; the group `names` says what is removed
    what: str
    instead: str
    refused: tuple[str, ...]
    passes: tuple[str, ...]
    kind: str = ""  # of the things that `names` names


def _reset(programs: str, arguments: str, refused: tuple[str, ...], passes: tuple[str, ...]) -> Service:
    return Service(programs, arguments, "empties the database", _MIGRATE, refused, passes, "database")


def _bucket(programs: str, arguments: str, refused: tuple[str, ...], passes: tuple[str, ...]) -> Service:
    return Service(programs, arguments, "deletes stored objects wholesale", _BY_NAME, refused, passes)


SERVICES = (
    _reset(
        "prisma",
        rf" migrate reset| db push{_ANY} --(?:force-reset|accept-data-loss)",
        ("npx prisma migrate reset --force", "pnpm exec prisma db push --force-reset"),
        ("npx prisma migrate status", "npx prisma db push", "npx prisma migrate reset --help"),
    ),
    _reset(
        "supabase",
        rf"{_OPTIONS} (?:db reset|stop{_ANY} --no-backup)",
        ("supabase db reset", "npx supabase stop --no-backup"),
        ("supabase db diff", "supabase stop"),
    ),
    _reset(
        "rails rake",
        rf"{_ANY} db:(?:drop|reset|purge|truncate_all|migrate:reset|schema:load|seed:replant)(?::\w+)?",
        ("bin/rails db:reset", "bundle exec rake db:drop db:create"),
        ("bin/rails db:migrate", "RAILS_ENV=test bin/rails db:reset", "rake db:test:prepare"),
    ),
    _reset(
        "manage.py django-admin django",
        r" (?:flush|reset_db|reset_schema|migrate \w+ zero)",
        ("python manage.py flush --noinput", "uv run python -m django migrate shop zero"),
        ("python manage.py migrate", "python manage.py sqlflush"),
    ),
    _reset(
        "artisan",
        r" (?:migrate:(?:fresh|refresh|reset)|db:wipe)",
        ("php artisan migrate:fresh --seed",),
        ("php artisan migrate", "php artisan migrate:fresh --env=testing"),
    ),
    _reset("mix", r" ecto\.(?:drop|reset)", ("mix ecto.reset",), ("MIX_ENV=test mix ecto.reset",)),
    _reset(
        "alembic", rf"{_OPTIONS} downgrade base(?!.* --sql)", ("alembic downgrade base",), ("alembic downgrade -1",)
    ),
    _reset(
        "sequelize sequelize-cli typeorm mikro-orm console",
        rf"{_ANY} (?:db:drop|db:migrate:undo:all|(?:doctrine:)?(?:schema|database):drop|migration:fresh)",
        ("yarn sequelize db:drop", "npx typeorm schema:drop", "php bin/console doctrine:database:drop --force"),
        ("npx typeorm migration:run",),
    ),
    _reset("drizzle-kit", rf" push{_ANY} --force", ("npx drizzle-kit push --force",), ("npx drizzle-kit generate",)),
    _reset(
        "dotnet sqlx diesel",
        r"(?: ef)? database (?:drop|reset)",
        ("dotnet ef database drop -f", "sqlx database reset -y"),
        ("dotnet ef database update",),
    ),
    _reset(
        "flyway liquibase dbmate",
        rf"{_OPTIONS} (?:clean|drop|drop-all|dropAll)",
        ("flyway -url=x clean", "liquibase drop-all"),
        ("flyway migrate",),
    ),
    _reset(
        "redis-cli valkey-cli",
        rf"{_OPTIONS} (?i:flushall|flushdb)",
        ("redis-cli -n 2 FLUSHDB",),
        ("redis-cli get flushdb",),
    ),
    _reset(
        "mongosh mongo",
        r".*\.(?:dropDatabase\(\)|drop\(\)|deleteMany\(\{ ?\}\))\S*",
        ("mongosh shop --eval 'db.dropDatabase()'",),
        ("mongosh shop --eval 'db.orders.deleteMany({id: 4})'",),
    ),
    Service(
        "dropdb",
        r"(?! -V )(?: \S+)*?(?P<names> [^-\s]\S*)?(?: -\S+)*(?= $)",
        "loses data",
        _RENAME,
        ("dropdb -h db shop",),
        ("dropdb --version",),
        "database",
    ),
    Service(
        "mysqladmin",
        rf"{_OPTIONS} drop(?P<names> \S+)",
        "loses data",
        _RENAME,
        ("mysqladmin drop shop",),
        (),
        "database",
    ),
    Service(
        "docker podman",
        rf"{_OPTIONS} (?:volume (?:rm|remove)(?: -\S+)*(?P<names>(?: \S+)+)|volume prune|system prune{_ANY} --volumes)",
        "removes volumes with their data",
        "Remove only containers, or volumes that you made with `volume create`; or ask the user to run it.",
        ("docker volume rm shop_pgdata", "docker volume prune -f", "docker system prune -af --volumes"),
        ("docker volume ls", "docker system prune -f", "docker rm -f web"),
        "volume",
    ),
    Service(
        "docker podman docker-compose podman-compose",
        rf"{_OPTIONS}(?: compose)?{_OPTIONS} down{_ANY} (?:-v|--volumes)",
        "removes volumes with their data",
        "Leave out `-v`, or ask the user to run it.",
        ("docker compose -f dev.yml down -v", "docker-compose down --remove-orphans --volumes"),
        ("docker compose down", "docker compose run -v a:b web down"),
    ),
    _bucket(
        "aws",
        rf"{_OPTIONS} s3 (?:rm{_ANY} --recursive|rb{_ANY} --force)",
        ("aws --profile prod s3 rm s3://shop/ --recursive", "aws s3 rb s3://shop --force"),
        ("aws s3 rm s3://shop/a.txt", "aws s3 rm s3://shop --recursive --dryrun", "aws s3 cp --recursive a s3://shop"),
    ),
    _bucket(
        "gsutil gcloud s3cmd mc azcopy",
        rf"{_OPTIONS}(?: storage)? (?:rm|del|remove){_ANY} (?:-f?[rR]f?|--recursive(?:=true)?|\S+/\*\*)",
        ("gsutil -m rm -r gs://shop", "gcloud storage rm --recursive gs://shop", "mc rm -r --force s3/shop"),
        ("gsutil rm gs://shop/a.txt", "gsutil cp -r a gs://shop"),
    ),
    _bucket(
        "az",
        r" storage (?:blob delete-batch|container delete|account delete)",
        ("az storage blob delete-batch -s shop",),
        ("az storage blob list",),
    ),
    _bucket("rclone", rf"{_OPTIONS} (?:purge|delete)", ("rclone purge s3:shop",), ("rclone deletefile s3:shop/a",)),
    Service(
        "terraform tofu terragrunt",
        rf"(?!.* -h )(?: -\S+| run| run-all)* (?:destroy|apply{_ANY} --?destroy(?:=true)?)",
        "removes infrastructure",
        "Show the user `{program} plan -destroy`.",
        ("terraform -chdir=infra destroy", "tofu apply -destroy"),
        ("terraform plan -destroy",),
    ),
    Service(
        "kubectl oc",
        rf"(?!.* -h ){_OPTIONS} delete",
        "removes live resources",
        "Show the user the same with `--dry-run=client`.",
        ("kubectl -n shop delete deployment web",),
        ("kubectl delete pod web --dry-run=client", "kubectl get pods -l action=delete"),
    ),
)
_PROGRAMS = {name for service in SERVICES for name in service.programs.split()}
_MOST_WORDS = 24  # Matching takes longer with each option.


class Use(NamedTuple):
    service: Service
    program: str
    names: tuple[str, ...]  # of all that it removes, as `created` gives them; none if that is not known


def use_of(call: Call) -> Use | None:
    words = list(call.argv)
    while words and re.fullmatch(_LAUNCHER, base_name(words[0])):
        words.pop(0)
    program = base_name(words[0]) if words else ""
    if program not in _PROGRAMS:
        return None
    line = "".join(" " + "".join(word.split()) for word in words[1:_MOST_WORDS] if word) + " "
    if re.search(_HARMLESS, line):
        return None
    variables = " ".join(f"{name}={value}" for name, value in call.env)
    for service in SERVICES:
        if program in service.programs.split() and (found := re.match(f"(?:{service.arguments})(?= )", line)):
            if service.instead == _MIGRATE and re.search(_TEST_DATABASE, variables + line):
                return None
            names = (found.groupdict().get("names") or "").split()
            return Use(service, program, tuple(f"{service.kind} {name}" for name in names))
    return None


def created(call: Call) -> list[str]:
    """The databases, volumes and containers that the call makes. A container with a mount holds more than it made."""
    program, args = base_name(call.argv[0]), call.argv[1:]
    if program == "createdb":
        return [f"database {name}" for name in Options(args, "-hpUOTElD=").operands[:1]]
    if program not in ("docker", "podman"):
        return []
    if args[:2] == ("volume", "create"):
        return [f"volume {name}" for name in Options(args[2:], "-do= --driver= --opt= --label=").operands]
    options = Options(args, "--name=")
    if args[:1] == ("run",) and not options.has("-v", "--volume", "--mount", "--volumes-from"):
        return [f"container {name}" for name in options.values("--name")]
    return []
