"""Write the table of hosts in docs/hosts.md from what the adapters declare."""

from pathlib import Path

from firsthand.hosts import HOSTS
from firsthand.hosts.adapter import adapter_for
from firsthand.hosts.capabilities import ROWS

PAGE = Path(__file__).parent.parent / "docs/hosts.md"
START, END = "<!-- table of hosts: `make docs` writes it -->\n", "<!-- end of the table of hosts -->\n"


def updated():
    hosts = [adapter_for(host).CAPABILITIES for host in HOSTS]
    hosts = [host._replace(oldest=host.oldest or host.version) for host in hosts]
    rows = [["", *(host.title for host in hosts)], ["---"] * (len(hosts) + 1)]
    for field, label in ROWS.items():
        values = (getattr(host, field) for host in hosts)
        rows.append([label, *({True: "yes", False: "no"}.get(value, value) for value in values)])
    head, _, rest = PAGE.read_text().partition(START)
    return head + START + "".join(f"| {' | '.join(row)} |\n" for row in rows) + END + rest.partition(END)[2]


if __name__ == "__main__":
    PAGE.write_text(updated())
