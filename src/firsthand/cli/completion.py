"""`firsthand completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in your shell.

    \b
    bash, in ~/.bashrc:  eval "$(firsthand completion bash)"
    zsh, in ~/.zshrc:    eval "$(firsthand completion zsh)"
    fish:                firsthand completion fish > ~/.config/fish/completions/firsthand.fish
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "firsthand", "_FIRSTHAND_COMPLETE").source())
