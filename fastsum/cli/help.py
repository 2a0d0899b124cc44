"""Help that leads with the everyday options, and has the others under headings of their own."""

import click

_READING = "text time id user followers retweets encoding encoding_errors time_format private"
_HEADINGS = {
    "Options": "",
    "Finer control": "words weights stop_words seed threshold exact threads",
    "If a file is misread": _READING,
    "The papers' baselines and detectors": "method detector",
}
_HEADING_OF = {name: heading for heading, names in _HEADINGS.items() for name in names.split()}


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and isinstance(parameter, click.Option):
                sections[_HEADING_OF.get(parameter.name or "", "Options")].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
