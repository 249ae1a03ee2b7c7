import codecs

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from offenseval.data.formats import stream
from offenseval.data.formats.encoding import using_encoding
from offenseval.data.posts import read_posts
from offenseval_features.exceptions import InputError

WESTERN = ["café", "you’re “so” nice…", "„Viel Spaß“", "«\xa0Très gâté\xa0»", "¿qué año?", "blåbær"]
OTHERS = {
    "cp1253": "είσαι βλάκας",
    "iso8859-7": "Άσε μας ήσυχους",
    "cp1254": "@USER salak mısın",
    "cp1256": "يا غبي اسكت",
    "cp1251": "ты полный идиот",
    "koi8-r": "ты полный идиот",
    "cp1250": "dziękuję za pomoc",
    "cp932": "お前は馬鹿だ",
    "mac-roman": "schöne Grüße für dich",
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content)
        return list(read_posts(tmp_path / name, **options)["text"])

    return read


@pytest.mark.parametrize("post", WESTERN)
def test_western_files_need_no_option(read, post):
    assert read(f"id,text\n1,{post}".encode("cp1252")) == [post]


@pytest.mark.parametrize("encoding", OTHERS)
@pytest.mark.parametrize("before", [0, 5000])
def test_other_legacy_files_stop_until_their_encoding_is_named(read, encoding, before):
    content = ("text\n" + "plain\n" * before + f"{OTHERS[encoding]}\n").encode(encoding)
    with pytest.raises(InputError, match=f"line {before + 2}: .*--encoding"):
        read(content)
    assert read(content, encoding=encoding)[-1] == OTHERS[encoding]


def test_a_western_start_does_not_vouch_for_the_rest(read, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 64)
    with pytest.raises(InputError, match=r"line 53: .*--encoding"):
        read(("text\nyou’re\n" + "plain\n" * 50 + "είσαι βλάκας\n").encode("cp1253"))


@pytest.mark.parametrize("post", ["café", "you’re", "😂", "ş", "नमस्ते", *OTHERS.values()])
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_one_bad_byte_in_utf8_is_named_and_garbles_nothing(read, post, name):
    with pytest.raises(InputError, match=r"line 2: the byte 0x92.*--encoding"):
        read(b"text\nit\x92s\n" + post.encode(), name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("named", [None, "cp1253"])
def test_unicode_files_read_right_whatever_is_named_for_the_others(read, encoding, named):
    posts = ["ты полный идиот", "είσαι βλάκας 😂"]
    with using_encoding(named):
        assert read("\r\n".join(["text", *posts]).encode(encoding)) == posts


def test_utf16_that_is_cut_short_is_refused(read):
    with pytest.raises(InputError, match="--encoding"):
        read(codecs.BOM_UTF16_LE + "text\nhello".encode("utf-16-le")[:-1])


@pytest.mark.parametrize("name", ["greek-ish", "base64"])
def test_an_unknown_encoding_is_refused(read, name):
    with pytest.raises(InputError, match="no encoding"):
        read(b"text\na\n", encoding=name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("aaaaé’😂", min_size=1), min_size=1), st.integers(8, 40))
def test_unicode_comes_back_wherever_the_blocks_cut_it(read, posts, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "BLOCK_BYTES", size)
        for encoding in ("utf-8", "utf-16"):
            assert read("\n".join(["text", *posts]).encode(encoding)) == posts
