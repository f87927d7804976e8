import pytest

from storecast.tasks.messages import in_form_words


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("It needs its first date (--from).", "It needs its first date (first)."),
        ("Use --as-of 2024-01-07, or --to.", "Use as_of 2024-01-07, or last."),
        ("Run by hand with override (--override).", "Run by hand with override."),
        ("No store '--to', a--to or --total.", "No store '--to', a--to or --total."),
    ],
)
def test_options_become_the_forms_fields(message, shown):
    assert in_form_words(message) == shown
