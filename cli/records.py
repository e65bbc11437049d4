"""Single records."""

from typing import TYPE_CHECKING, Any

import click

from cli.commands import castbook, runs
from cli.options import condition_option, feature_option, json_option, measure_option, open_book, together
from cli.output import emit, note, print_records, print_table, say

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cbr.records import results


def _count(text: str) -> int | str:
    return text and click.INT(text)


_PRICE_COLUMNS = "part price currency per supplier date quantity"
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
    click.option("--run", help="Episodes with the same run id share their pieces poured."),
    condition_option,
)
quote_options = together(
    click.option("--supplier"),
    click.option("--date", metavar="YYYY-MM-DD"),
    click.option("--quantity", type=float, help="The order quantity that the price is for."),
    click.option("--currency"),
)


@castbook.group()
def part() -> None:
    """List, show, add, correct or delete parts."""


@part.command("list")
@click.argument("search", default="")
@page_options
@runs("parts")
def list_parts(page: "results.PartList") -> None:
    """List all parts, or those with the words of SEARCH in their id or name."""
    print_records(page.parts, "part revision name features")
    note(f"{len(page.parts):,} of {page.total:,} parts")


@part.command("show")
@click.argument("part")
@revision_option
@runs("part")
def show_part(found: "results.Part") -> None:
    """Show one part."""
    _show_part(found)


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
@runs("delete_part")
def delete_part(gone: "results.DeletedPart") -> None:
    """Delete a part with its prices, demand and attachments."""
    what = f"revision {gone.revision} of {gone.part}" if gone.revision else gone.part
    say(f"Deleted {what}" + (f", with episodes: {gone.episodes:,}" if gone.episodes else ""))


@castbook.command()
@episode_options
@click.option("--id", "episode", help="Your own id for the episode.")
@click.option("--create-part", is_flag=True, help="Add the part if it is not on record.")
@runs("record")
def record(new: "results.Episode") -> None:
    """Retain a new episode: a defect and its cure, or a sound run."""
    say(f"Recorded {new.episode}")


@castbook.group()
def episode() -> None:
    """List, show, change or delete episodes."""


@episode.command("list")
@click.option("--part")
@click.option("--defect")
@click.option("--cause")
@click.option("--cure")
@page_options
@runs("episodes")
def list_episodes(page: "results.EpisodeList") -> None:
    """List episodes, newest first."""
    print_records(page.episodes, "episode date part revision defect cause cure outcome")
    note(f"{len(page.episodes):,} of {page.total:,} episodes")


@episode.command("show")
@click.argument("episode")
@runs("episode")
def show_episode(found: "results.Episode") -> None:
    """Show one episode."""
    _show_episode(found)


@episode.command("update")
@click.argument("episode")
@episode_options
@runs("update_episode")
def update_episode(found: "results.Episode") -> None:
    """Change an episode, most often to give its --outcome. Empty text clears a field."""
    _show_episode(found)


@episode.command("delete")
@click.argument("episode")
@runs("delete_episode")
def delete_episode(gone: "results.Episode") -> None:
    """Delete an episode."""
    say(f"Deleted {gone.episode}")


@castbook.group()
def price() -> None:
    """List, add, correct or delete a part's quotes."""


@price.command("list")
@click.argument("part")
@runs("prices")
def list_prices(found: "results.PriceList") -> None:
    """List a part's quotes."""
    print_records(found.prices, _PRICE_COLUMNS)


@price.command("put")
@click.argument("part")
@click.argument("price", type=float)
@quote_options
@click.option("--per", default=1.0, help="How many pieces the price buys.")
@click.option("--replace", is_flag=True, help="Correct this supplier's quote without a date.")
@runs("put_price")
def put_price(quote: "results.Price") -> None:
    """Add a quote, or correct the one with this supplier, date, quantity and currency."""
    print_records([quote], _PRICE_COLUMNS)


@price.command("delete")
@click.argument("part")
@quote_options
@runs("delete_price")
def delete_price(gone: "results.Price") -> None:
    """Delete the quote with this supplier, date, quantity and currency."""
    say(f"Deleted {gone.part}'s price of {gone.price:g}")


def _show_part(part: "results.Part") -> None:
    own = {"name": part.name, "revision": part.revision, "status": part.status, "features": "; ".join(part.features)}
    _show_facts(part.part, [*own.items(), *part.measures.items(), *part.attributes.items()])


def _show_episode(episode: "results.Episode") -> None:
    own = [(name, value) for name, value in vars(episode).items() if name not in ("episode", "conditions")]
    _show_facts(str(episode.episode), [*own, *episode.conditions.items()])


def _show_facts(title: str, facts: "Sequence[tuple[str, object]]") -> None:
    say(title, bold=True)
    for name, value in facts:
        if value not in (None, ""):
            say(f"  {name}: {value}")


@castbook.command()
@kind_argument
@click.argument("search", default="")
@click.option("--limit", default=25, help="Show this many.")
@runs("words")
def words(found: "results.WordList") -> None:
    """List the defects, causes or cures that episodes name, commonest first."""
    print_records(found.words, "word episodes")


@castbook.command()
@kind_argument
@click.argument("word")
@runs("links")
def links(found: "results.LinkList") -> None:
    """Show what episodes name together with one defect, cause or cure."""
    print_records(found.links, "defect cause cure episodes worked failed unverified")


@castbook.command()
@click.argument("kind", required=False, type=click.Choice(["feature", "defect", "cause", "cure"]))
@click.argument("spelling", required=False)
@click.argument("target", required=False)
@click.option("--remove", is_flag=True, help="Let SPELLING stand for itself again.")
@json_option
def alias(kind: Any, spelling: str | None, target: str | None, remove: bool, as_json: bool) -> None:
    """Read SPELLING as TARGET, without rewriting any record. With no arguments, list the aliases."""

    def show(found: "results.AliasList") -> None:
        print_table(
            ["kind", "spelling", "read as"], [(each.kind, each.spelling, each.target) for each in found.aliases]
        )

    if kind is None and not remove:
        emit(open_book().aliases(), as_json, show)
    elif spelling is not None and remove and target is None:
        emit(open_book().unalias(kind, spelling), as_json, lambda gone: say(f"{gone.spelling} stands for itself"))
    elif spelling is not None and not remove and target is not None:
        new = open_book().alias(kind, spelling, target)
        emit(new, as_json, lambda new: say(f"{new.spelling} is read as {new.target}"))
    else:
        raise click.UsageError("give KIND SPELLING TARGET, or KIND SPELLING --remove")
