"""Single records."""

from typing import TYPE_CHECKING, Any

import click

from cli.options import condition_option, feature_option, json_option, measure_option, open_book, together
from cli.output import emit, note, print_table, say

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cbr.front.records import DeletedPart, Episode, EpisodeList, Part, PartList, Price


def _count(text: str) -> int | str:
    return text and click.INT(text)


revision_option = click.option("--revision", help="A revision other than the latest.")
kind_argument = click.argument("kind", type=click.Choice(["defect", "cause", "cure"]))
page_options = together(
    click.option("--offset", default=0, help="Skip this many."),
    click.option("--limit", default=25, help="Show this many."),
)
episode_options = together(
    click.option("--part", help="The part that was cast; leave it out for handbook advice."),
    revision_option,
    click.option("--defect", help="Leave it out for a sound run."),
    click.option("--cause"),
    click.option("--cure"),
    click.option(
        "--outcome", type=click.Choice(["worked", "failed", ""], case_sensitive=False), metavar="worked|failed"
    ),
    click.option("--date", metavar="YYYY-MM-DD"),
    click.option("--poured", type=_count, metavar="INTEGER"),
    click.option("--scrapped", type=_count, metavar="INTEGER"),
    click.option("--notes"),
    condition_option,
)
quote_options = together(
    click.option("--supplier"),
    click.option("--date", metavar="YYYY-MM-DD"),
    click.option("--quantity", type=float, help="The order quantity that the price is for."),
    click.option("--currency"),
)


@click.group()
def part() -> None:
    """List, show, add, correct or delete parts."""


@part.command("list")
@click.argument("search", default="")
@page_options
@json_option
def list_parts(as_json: bool, **arguments: Any) -> None:
    """List all parts, or those with the words of SEARCH in their id or name."""

    def show(page: "PartList") -> None:
        print_table(
            ["part", "revision", "name", "features"], [(p.part, p.revision, p.name, p.features) for p in page.parts]
        )
        note(f"{len(page.parts):,} of {page.total:,} parts")

    emit(open_book().parts(**arguments), as_json, show)


@part.command("show")
@click.argument("part")
@revision_option
@json_option
def show_part(as_json: bool, **arguments: Any) -> None:
    """Show one part."""
    emit(open_book().part(**arguments), as_json, _show_part)


@part.command("put")
@click.argument("part")
@feature_option
@measure_option
@click.option("--name")
@click.option("--status", type=click.Choice(["cast", "design"], case_sensitive=False))
@click.option("--revision", help="The revision to correct, or a new one.")
@click.option("--price", type=float)
@json_option
def put_part(features: tuple[str, ...], measures: dict[str, float], as_json: bool, **arguments: Any) -> None:
    """Add or correct a part. Any -f replaces all its features, and any -m all its measures."""
    emit(open_book().put_part(features=features or None, measures=measures or None, **arguments), as_json, _show_part)


@part.command("delete")
@click.argument("part")
@click.option("--revision", help="Delete this revision alone.")
@click.option("--with-episodes", is_flag=True, help="Consent to deleting its episodes too.")
@json_option
def delete_part(as_json: bool, **arguments: Any) -> None:
    """Delete a part with its prices, demand and attachments."""

    def show(gone: "DeletedPart") -> None:
        what = f"revision {gone.revision} of {gone.part}" if gone.revision else gone.part
        say(f"Deleted {what}" + (f", with episodes: {gone.episodes:,}" if gone.episodes else ""))

    emit(open_book().delete_part(**arguments), as_json, show)


@click.command()
@episode_options
@click.option("--id", "episode", help="Your own id for the episode.")
@click.option("--create-part", is_flag=True, help="Add the part if it is not on record.")
@json_option
def record(as_json: bool, **arguments: Any) -> None:
    """Retain a new episode: a defect and its cure, or a sound run."""
    emit(open_book().record(**arguments), as_json, lambda new: say(f"Recorded {new.episode}"))


@click.group()
def episode() -> None:
    """List, show, change or delete episodes."""


@episode.command("list")
@click.option("--part")
@click.option("--defect")
@click.option("--cause")
@click.option("--cure")
@page_options
@json_option
def list_episodes(as_json: bool, **arguments: Any) -> None:
    """List episodes, newest first."""

    def show(page: "EpisodeList") -> None:
        columns = ["episode", "date", "part", "revision", "defect", "cause", "cure", "outcome"]
        print_table(columns, [[getattr(each, name) for name in columns] for each in page.episodes])
        note(f"{len(page.episodes):,} of {page.total:,} episodes")

    emit(open_book().episodes(**arguments), as_json, show)


@episode.command("show")
@click.argument("episode")
@json_option
def show_episode(episode: str, as_json: bool) -> None:
    """Show one episode."""
    emit(open_book().episode(episode), as_json, _show_episode)


@episode.command("update")
@click.argument("episode")
@episode_options
@json_option
def update_episode(as_json: bool, **arguments: Any) -> None:
    """Change an episode, most often to give its --outcome. Empty text clears a field."""
    emit(open_book().update_episode(**arguments), as_json, _show_episode)


@episode.command("delete")
@click.argument("episode")
@json_option
def delete_episode(episode: str, as_json: bool) -> None:
    """Delete an episode."""
    emit(open_book().delete_episode(episode), as_json, lambda gone: say(f"Deleted {gone.episode}"))


@click.group()
def price() -> None:
    """List, add, correct or delete a part's quotes."""


@price.command("list")
@click.argument("part")
@json_option
def list_prices(part: str, as_json: bool) -> None:
    """List a part's quotes."""
    emit(open_book().prices(part), as_json, lambda found: _show_prices(found.prices))


@price.command("put")
@click.argument("part")
@click.argument("price", type=float)
@quote_options
@click.option("--per", default=1.0, help="How many pieces the price buys.")
@json_option
def put_price(as_json: bool, **arguments: Any) -> None:
    """Add a quote, or correct the one with this supplier, date, quantity and currency."""
    emit(open_book().put_price(**arguments), as_json, lambda quote: _show_prices([quote]))


@price.command("delete")
@click.argument("part")
@quote_options
@json_option
def delete_price(as_json: bool, **arguments: Any) -> None:
    """Delete the quote with this supplier, date, quantity and currency."""
    emit(
        open_book().delete_price(**arguments),
        as_json,
        lambda gone: say(f"Deleted {gone.part}'s price of {gone.price:g}"),
    )


def _show_part(part: "Part") -> None:
    own = {"name": part.name, "revision": part.revision, "status": part.status, "features": "; ".join(part.features)}
    _show_facts(part.part, [*own.items(), *part.measures.items(), *part.attributes.items()])


def _show_episode(episode: "Episode") -> None:
    own = [(name, value) for name, value in vars(episode).items() if name not in ("episode", "conditions")]
    _show_facts(str(episode.episode), [*own, *episode.conditions.items()])


def _show_facts(title: str, facts: "Sequence[tuple[str, object]]") -> None:
    say(title, bold=True)
    for name, value in facts:
        if value not in (None, ""):
            say(f"  {name}: {value}")


def _show_prices(prices: "Sequence[Price]") -> None:
    columns = ["part", "price", "currency", "per", "supplier", "date", "quantity"]
    print_table(columns, [[getattr(quote, name) for name in columns] for quote in prices])


@click.command()
@kind_argument
@click.argument("search", default="")
@click.option("--limit", default=25, help="Show this many.")
@json_option
def words(as_json: bool, **arguments: Any) -> None:
    """List the defects, causes or cures that episodes name, commonest first."""
    emit(
        open_book().words(**arguments),
        as_json,
        lambda found: print_table([arguments["kind"], "episodes"], [(w.word, w.episodes) for w in found.words]),
    )


@click.command()
@kind_argument
@click.argument("word")
@json_option
def links(as_json: bool, **arguments: Any) -> None:
    """Show what episodes name together with one defect, cause or cure."""
    columns = ["defect", "cause", "cure", "episodes", "worked", "failed", "unverified"]
    emit(
        open_book().links(**arguments),
        as_json,
        lambda found: print_table(columns, [[getattr(link, name) for name in columns] for link in found.links]),
    )


COMMANDS: list[click.Command] = [part, record, episode, price, words, links]
