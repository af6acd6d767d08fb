import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import PROSE, shifted

import libgpu
from libgpu import cipher

SECRET = shifted(PROSE)


def test_english_is_broken_and_its_key_reused(context, tmp_path):
    result = cipher.solve(SECRET, top=2, context=context)
    assert (result.plaintext, result.kind) == (PROSE.lower(), "simple")
    assert result.confident
    with pytest.warns(libgpu.GpuWarning, match="not confident"):
        assert not cipher.solve(SECRET[::-1], family="substitution", rounds=1, context=context).confident
    assert result.score == result.solutions[0].score >= result.solutions[-1].score
    cipher.write_key(tmp_path / "key.json", result.key)
    assert cipher.read_key(tmp_path / "key.json") == result.key
    assert cipher.translate(shifted("Lit the lamp!"), result.key) == "lit the lamp!"


def test_the_family_and_language_are_found(context, tmp_path):
    words = "el viejo abre la puerta de la casa y mira el camino por donde su hija tiene que volver antes de la noche"
    letters = words.replace(" ", "")
    secret = "".join(shifted(letter, (18, 14, 11)[i % 3]) for i, letter in enumerate(letters))
    analysis = cipher.analyze(secret)
    assert (next(iter(analysis.families)), next(iter(analysis.periods))) == ("vigenere", 3)
    result = cipher.solve(secret, checkpoint=tmp_path / "state.json", context=context)
    assert (result.family, result.language, result.kind, result.words) == ("vigenere", "es", None, words)
    assert result.key == {"family": "vigenere", "keyword": "SOL"} and (tmp_path / "state.json").exists()
    assert cipher.translate(secret, result.key) == letters
    assert cipher.solve(secret, model=cipher.LanguageModel.built_in("es"), context=context).language == "es"


@pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")
def test_cribs_and_fixed_letters_hold(context):
    model = cipher.LanguageModel(PROSE, order=2)
    hints = {"cribs": [("vary", 0), "lion"], "fixed": {"w": "k"}}
    result = cipher.solve(SECRET, model=model, chains=8, rounds=1, context=context, **hints)
    letters = re.sub("[^a-z]", "", result.plaintext)
    assert letters.startswith("varyk") and "lion" in letters


def test_a_text_is_described_and_translated(tmp_path):
    (tmp_path / "numbers.txt").write_text("12 7 12 300")
    text = cipher.Ciphertext.read(tmp_path / "numbers.txt", symbol_kind="tokens")
    assert (len(text), sorted(text.symbols), text.symbol_kind) == (4, ["12", "300", "7"], "tokens")
    with pytest.warns(libgpu.GpuWarning, match="lacks 1"):
        assert cipher.translate(text, {"12": "é", "7": "t"}).replace(" ", "") == "été_"


@pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")
def test_titles_transcribers_and_columns_can_be_named():
    assert len(cipher.Ciphertext("abc de\nfgh ij", title_lines=1)) == 5
    interlinear = "<f1r.1,@P0;H> dain.ol\n<f1r.1,@P0;C> or\n"
    assert len(cipher.Ciphertext(interlinear, transcriber="C")) == 2
    assert cipher.WordList(interlinear, transcriber="C").words == ("or",)
    assert cipher.WordList("the,le\nof,de", column="1").words == ("le", "de")


def test_a_language_model_passes_through_files(tmp_path):
    (tmp_path / "prose.txt").write_text(PROSE)
    cipher.LanguageModel.from_files(tmp_path / "prose.txt", order=3, credit="A keeper").write(tmp_path / "model")
    model = cipher.LanguageModel.read(tmp_path / "model")
    letters = re.findall("[a-z]", PROSE.lower())
    assert (model.order, model.credit) == (3, "A keeper")
    assert len(letters) - model.order < model.corpus_letters <= len(letters)
    assert set(model.letters) == set(letters)
    cipher.LanguageModel.english().close()
    assert len(cipher.LanguageModel.english().letters) == 26


def test_sets_translate_as_a_boolean_product(rng, context):
    words, mappings = rng.random((9, 64)) < 0.1, rng.random((2, 3, 64, 64)) < 0.1
    results = cipher.translate_sets(cipher.pack_sets(words), cipher.pack_sets(mappings), context=context)
    assert_array_equal(cipher.unpack_sets(results, 64), words @ mappings)
    assert cipher.unpack_sets([2**63 + 1, 2], 64).nonzero()[1].tolist() == [0, 63, 1]
    with pytest.raises(ValueError, match="from 0"):
        cipher.unpack_sets([-1], 64)


@pytest.fixture
def lists(tmp_path):
    (tmp_path / "lexicon.txt").write_text(PROSE)
    return cipher.WordList(re.findall("[a-z]+", SECRET)), cipher.WordList.read(tmp_path / "lexicon.txt")


def test_a_word_list_has_each_words_letters(lists):
    lexicon = lists[1]
    assert lexicon.words[0] == "the" and set(lexicon.words) == set(re.findall("[a-z]+", PROSE.lower()))
    rows = cipher.unpack_sets(lexicon.sets, len(lexicon.letters))
    assert [set(np.compress(row, lexicon.letters)) for row in rows] == list(map(set, lexicon.words))
    assert len(cipher.WordList(PROSE, limit=5)) == 5


@pytest.mark.parametrize("form", ["array", "file", "matrices"])
def test_given_keys_are_scored(form, lists, context, tmp_path):
    words, lexicon = lists
    right = [lexicon.letters.index(shifted(letter, -3)) for letter in words.letters]
    keys = np.array([np.roll(right, 1), right], np.uint8)
    np.save(tmp_path / "keys.npy", keys)
    given = {"matrices": 1 << keys.astype(int)} if form == "matrices" else {"keys": keys}
    given = {"keys": tmp_path / "keys.npy"} if form == "file" else given
    result = cipher.match(words, lexicon, controls=0, top=2, context=context, **given)
    assert (result.index, result.hits, result.keys_tried, result.matches[1].index) == (1, len(words), 2, 0)
    assert result.translations[shifted("harbour")] == "harbour"
    with pytest.raises(ValueError, match="letters"):
        cipher.match(words, lexicon, keys=keys[:, 1:], context=context)


def test_a_search_finds_the_key_and_clears_its_controls(lists, context):
    result = cipher.match(*lists, mode="exact", controls=4, chains=16, rounds=1, context=context)
    assert result.index is None and len(result.control_hits) == 4
    assert result.hits == len(lists[0]) > max(result.control_hits) and result.key["w"] == "t"
