from urllib.parse import unquote, urlsplit

from hypothesis import example, given, settings
from hypothesis import strategies as st

from storecast.passwords import hidden, reveal, with_placeholder


@settings(max_examples=300)
@given(st.text("Zq9@/:#?=& '\"\\é", min_size=1), st.sampled_from(["", "/db", "/db?sslmode=require"]))
@example("Z@q?Z=q", "/db")
@example("Ztoken=q", "/db")
def test_any_password_in_an_address_reaches_the_driver_whole_and_no_text(password, rest):
    written = f"postgresql://erp@corp:{password}@127.0.0.1:5432{rest}"
    parts = urlsplit(reveal(written).url)
    assert (unquote(parts.password), parts.hostname) == (password, "127.0.0.1")
    assert not set(hidden(written).replace("postgresql", "").replace("require", "")) & set("Zq9#é")
    assert with_placeholder(written, "P") == f"postgresql://erp@corp:${{P}}@127.0.0.1:5432{rest}"


def test_an_at_sign_in_an_option_is_no_password():
    written = "postgresql://127.0.0.1:5432/db?user=erp@corp"
    assert reveal(written).url == written
    assert reveal(f"{written}&password=a#b&sslmode=x").url == f"{written}&password=a%23b&sslmode=x"
