"""Enciphers capital letters under a random key. Each maker gives the ciphertext and what it should read as."""

import random
import string
from collections import Counter
from collections.abc import Callable, Sequence

ALPHABET = string.ascii_uppercase


class Draws(random.Random):
    """Random numbers, and the words that keywords are drawn from. Without any, a keyword is 5 to 9 random letters."""

    words: Sequence[str] = ()


Maker = Callable[[str, Draws], tuple[str, str]]


def keyed(draws: Draws, letters: str = ALPHABET) -> str:
    """A keyword's different letters, and then the others."""
    word = draws.choice(draws.words) if draws.words else "".join(draws.sample(letters, draws.randint(5, 9)))
    return "".join(letter for letter in dict.fromkeys(word + letters) if letter in letters)


def slide(text: str, plain: str, cipher: str, shifts: list[int]) -> str:
    return "".join(cipher[(plain.index(letter) + shifts[i % len(shifts)]) % 26] for i, letter in enumerate(text))


def keyword(draws: Draws) -> list[int]:
    return [draws.randrange(26) for _ in range(draws.randint(4, 10))]


def substitution(text: str, draws: Draws) -> tuple[str, str]:
    return slide(text, ALPHABET, mixed(draws), [0]), text


def with_homophones(text: str, draws: Draws, symbols: int) -> str:
    """Each letter has a share of the symbols that follows its frequency."""
    counts = Counter(text)
    shares = dict.fromkeys(counts, 1)
    while sum(shares.values()) < symbols:
        shares[max(counts, key=lambda letter: counts[letter] / (shares[letter] + 0.5))] += 1
    numbers = iter(draws.sample(range(1, 1000), sum(shares.values())))
    key = {letter: [next(numbers) for _ in range(share)] for letter, share in shares.items()}
    return " ".join(str(draws.choice(key[letter])) for letter in text)


def homophonic(symbols: int) -> Maker:
    return lambda text, draws: (with_homophones(text, draws, symbols), text)


def caesar(text: str, draws: Draws) -> tuple[str, str]:
    return slide(text, ALPHABET, ALPHABET, [draws.randrange(1, 26)]), text


def affine(text: str, draws: Draws) -> tuple[str, str]:
    factor = draws.choice([3, 5, 7, 9, 11, 15, 17, 19, 21, 23, 25])
    return slide(text, ALPHABET, "".join(ALPHABET[factor * x % 26] for x in range(26)), [draws.randrange(26)]), text


def vigenere(text: str, draws: Draws) -> tuple[str, str]:
    return slide(text, ALPHABET, ALPHABET, keyword(draws)), text


def beaufort(text: str, draws: Draws) -> tuple[str, str]:
    return slide(text, ALPHABET, ALPHABET[::-1], keyword(draws)), text


def autokey(text: str, draws: Draws) -> tuple[str, str]:
    return slide(text, ALPHABET, ALPHABET, keyword(draws) + [ALPHABET.index(letter) for letter in text]), text


def mixed(draws: Draws) -> str:
    return "".join(draws.sample(ALPHABET, 26))


def quagmire(kind: int, alphabet: Callable[[Draws], str] = keyed) -> Maker:
    def make(text: str, draws: Draws) -> tuple[str, str]:
        first, second = alphabet(draws), alphabet(draws)
        plain, cipher = [(first, ALPHABET), (ALPHABET, first), (first, first), (first, second)][kind - 1]
        return slide(text, plain, cipher, keyword(draws)), text

    return make


def reversal(text: str, _: Draws) -> tuple[str, str]:
    return text[::-1], text


def in_order(text: str, rank: Callable[[int], tuple[int, ...]]) -> str:
    return "".join(text[i] for i in sorted(range(len(text)), key=rank))


def rail_fence(text: str, draws: Draws) -> tuple[str, str]:
    cycle = 2 * (draws.randint(3, 8) - 1)
    offset = draws.randrange(cycle)
    return in_order(text, lambda i: (min((i + offset) % cycle, -(i + offset) % cycle), i)), text


def route(text: str, draws: Draws) -> tuple[str, str]:
    """A full grid is written by rows, and read by columns, by diagonals or in a spiral, from any corner."""
    width = draws.randint(5, 12)
    text = text[: len(text) // width * width]
    rows = [list(text[at : at + width]) for at in range(0, len(text), width)]
    rows = [row[::-1] for row in rows] if draws.random() < 0.5 else rows
    rows = rows[::-1] if draws.random() < 0.5 else rows
    flat = "".join(map("".join, rows))
    shape = draws.randrange(4)
    if shape < 2:
        return in_order(flat, lambda i: (i % width, -i if shape == 1 and i % width % 2 else i)), text
    if shape == 2:
        return in_order(flat, lambda i: (i % width + i // width, i)), text
    spiral = ""
    while rows:
        spiral += "".join(rows[0])
        rows = [list(column) for column in zip(*rows[1:], strict=True)][::-1]
    return spiral, text


def columnar(text: str, draws: Draws) -> tuple[str, str]:
    width = draws.randint(5, 12)
    ranks = draws.sample(range(width), width)
    return in_order(text, lambda i: (ranks[i % width], i)), text


def playfair(with_keyword: bool) -> Maker:
    def make(text: str, draws: Draws) -> tuple[str, str]:
        letters = ALPHABET.replace("J", "")
        square = keyed(draws, letters) if with_keyword else "".join(draws.sample(letters, 25))
        plain = ""
        for letter in text.replace("J", "I"):
            if len(plain) % 2 == 1 and plain[-1] == letter:
                plain += "Q" if letter == "X" else "X"
            plain += letter
        plain += ("Q" if plain[-1] == "X" else "X") * (len(plain) % 2)

        def one_of(a: int, b: int) -> str:
            if a // 5 == b // 5:
                return square[a // 5 * 5 + (a + 1) % 5]
            return square[(a + 5) % 25 if a % 5 == b % 5 else a // 5 * 5 + b % 5]

        cells = [square.index(letter) for letter in plain]
        return "".join(one_of(cell, cells[i ^ 1]) for i, cell in enumerate(cells)), plain

    return make


def moved_at_random(text: str, draws: Draws) -> tuple[str, str]:
    """By a route, or by a period of up to 20."""
    period = draws.randint(2, 20)
    return route(text, draws) if draws.random() < 0.5 else (in_order(text, lambda i: (i % period, i)), text)


def on_a_route(maker: Maker) -> Maker:
    def make(text: str, draws: Draws) -> tuple[str, str]:
        moved, text = moved_at_random(text, draws)
        return maker(moved, draws)[0], text

    return make


# Each family's maker and length.
SUPPORTED: dict[str, tuple[Maker, int]] = {
    "Caesar": (caesar, 40),
    "Affine": (affine, 50),
    "Substitution": (substitution, 120),
    "Homophonic with 50 symbols": (homophonic(50), 350),
    "Vigenère": (vigenere, 120),
    "Beaufort": (beaufort, 120),
    "Autokey": (autokey, 100),
    "Quagmire I": (quagmire(1), 250),
    "Quagmire II": (quagmire(2), 250),
    "Quagmire III": (quagmire(3), 250),
    "Quagmire IV": (quagmire(4), 350),
    "Reversal": (reversal, 60),
    "Rail fence": (rail_fence, 80),
    "Route": (route, 100),
    "Columnar": (columnar, 120),
    "Playfair with a keyword": (playfair(True), 150),
    "Playfair with a random square": (playfair(False), 300),
    "Substitution on a route": (on_a_route(substitution), 200),
    "Homophonic on a route": (on_a_route(homophonic(50)), 400),
}

# These have keywords of random letters, which no dictionary holds.
HARD: dict[str, tuple[Maker, int]] = {
    "Quagmire III with a random keyword": (quagmire(3), 250),
    "Quagmire IV with random keywords": (quagmire(4), 350),
    "Quagmire I with a shuffled alphabet": (quagmire(1, mixed), 400),
    "Quagmire II with a shuffled alphabet": (quagmire(2, mixed), 400),
    "Quagmire III with a shuffled alphabet": (quagmire(3, mixed), 400),
    "Homophonic with 150 symbols": (homophonic(150), 500),
    "Homophonic with 63 symbols on a route": (on_a_route(homophonic(63)), 340),
}


def noise(text: str, draws: Draws) -> tuple[str, str]:
    return "".join(draws.choices(ALPHABET, k=len(text))), text


def shuffled(text: str, draws: Draws) -> tuple[str, str]:
    return "".join(draws.sample(text, len(text))), text


def shuffled_homophones(text: str, draws: Draws) -> tuple[str, str]:
    return with_homophones(shuffled(text, draws)[0], draws, 50), text


def double_columnar(text: str, draws: Draws) -> tuple[str, str]:
    return columnar(columnar(text, draws)[0], draws)[0], text


def bifid(text: str, draws: Draws) -> tuple[str, str]:
    square = keyed(draws, ALPHABET.replace("J", ""))
    cipher = ""
    for at in range(0, len(text), 7):
        cells = [square.index(letter) for letter in text[at : at + 7].replace("J", "I")]
        digits = [cell // 5 for cell in cells] + [cell % 5 for cell in cells]
        cipher += "".join(square[5 * row + column] for row, column in zip(digits[::2], digits[1::2], strict=True))
    return cipher, text


def porta(text: str, draws: Draws) -> tuple[str, str]:
    shifts = keyword(draws)
    places = [(ALPHABET.index(letter), shifts[i % len(shifts)]) for i, letter in enumerate(text)]
    return "".join(ALPHABET[13 + (x + shift) % 13 if x < 13 else (x - shift) % 13] for x, shift in places), text


UNSUPPORTED: dict[str, Maker] = {
    "Random letters": noise,
    "Shuffled text": shuffled,
    "Shuffled homophones": shuffled_homophones,
    "Double columnar": double_columnar,
    "Bifid": bifid,
    "Porta": porta,
}
