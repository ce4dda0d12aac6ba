import typer

commands = typer.Typer()
evaluate = typer.Typer()
