"""`hook` and `serve` as click knows them. `main` runs both without click; these give them their help."""

import click


@click.command()
@click.argument("host")
def hook(host: str) -> None:
    """Answer one of a host's hooks.

    HOST is named as for `install`. The payload comes on stdin and any reply goes to stdout. The status is always 0.
    """
    from firsthand.cli.hook import run_hook

    run_hook([host])


@click.command()
def serve() -> None:
    """Run the MCP server that a host starts.

    It speaks on stdin and stdout, and carries the agent's tools and the hooks of each tool call.
    """
    from firsthand import mcp

    mcp.serve()
