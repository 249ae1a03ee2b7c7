"""Strings as 63-bit keys, and a hash table from keys to numbers."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from offenseval_features.text.compiling import INDEX, Buffer, Kernel, inline, multiply_add, prefetch

Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Booleans: TypeAlias = NDArray[np.bool_]

MULTIPLIER = 0x5851F42D4C957F2D
MIXER = 0x2545F4914F6CDD1D
# A slot holds the low 41 bits of the mixed key above its value plus one; 0 is an empty slot.
VALUE_BITS = 22
VALUE_MASK = 2**VALUE_BITS - 1
CHECK_MASK = 2**41 - 1
MAX_VALUE = VALUE_MASK - 1
SIEVE_BITS = 8  # for each key, at least
SPARSE_SLOTS = 2**16 - 1  # up to this size, a table is kept mostly empty, for speed


@inline
def extend(key: Any, code: Any) -> Any:
    """Return the key of a string with one more character. The empty string's key is 0."""
    return multiply_add(key, MULTIPLIER, code)


def key_of(text: str) -> int:
    """Return the key of one string."""
    key: int = 0
    for character in text:
        key = extend(key, ord(character))
    return key


def run_keys(numbers: Integers, size: int) -> Integers:
    """Return the key of the run of `size` numbers that starts at each place."""
    keys = np.zeros(max(0, len(numbers) - size + 1), np.int64)
    for place in range(size):
        keys = extend(keys, numbers[place : place + len(keys)])
    return keys


@inline
def _place(key: Any) -> tuple[Any, Any]:
    mixed = multiply_add(key, MIXER, 0)
    return mixed >> 40, mixed & CHECK_MASK


@inline
def find(index: Buffer, key: int) -> int:
    """Return the value of a key, or -1."""
    slot, check = _place(key)
    entry: int = index[slot & (len(index) - 1)]
    # One branch, taken on collisions alone, which the processor predicts well.
    while (entry != 0) & (entry >> VALUE_BITS != check):
        slot += 1
        entry = index[slot & (len(index) - 1)]
    value: int = (entry & VALUE_MASK) - 1
    return value


@inline
def expect(index: Buffer, key: int) -> None:
    """Prefetch the slot that `find` will read for this key, so that it need not wait."""
    prefetch(index, _place(key)[0] & (len(index) - 1))


@inline
def _sieve_bits(key: Any) -> tuple[Any, Any]:
    """Return a key's slot in a sieve, and three of that slot's 32 bits."""
    slot, check = _place(key)
    return slot, 1 << (check >> 35 & 31) | 1 << (check >> 30 & 31) | 1 << (check >> 25 & 31)


@inline
def may_hold(sieve: Buffer, key: int) -> bool:
    """Say whether a key may be in a sieve. About one absent key in fifty gets a yes."""
    slot, bits = _sieve_bits(key)
    return bool(sieve[slot & (len(sieve) - 1) & INDEX] & bits == bits)


def build_sieve(keys: Integers, distinct: int | None = None) -> NDArray[np.uint32]:
    """Return a Bloom filter of these keys: small enough to stay in the processor's cache."""
    sieve = np.zeros(1 << (SIEVE_BITS * (distinct or len(keys)) // 32).bit_length(), np.uint32)
    for slots, bits in map(_sieve_bits, np.array_split(keys, 16)):  # in parts, to spare memory
        np.bitwise_or.at(sieve, slots & (len(sieve) - 1), bits.astype(np.uint32))
    return sieve


def build_index(keys: Integers, values: Integers | None = None) -> Integers:
    """Return a table for `find`. Values default to positions; a repeated key keeps its first."""
    room = max(2 * len(keys), min(6 * len(keys), SPARSE_SLOTS))
    index = np.zeros(1 << room.bit_length(), np.int64)
    slots, checks = _place(keys)
    entries = checks << VALUE_BITS | (np.arange(len(keys)) if values is None else values) + 1
    # Of several writes to a slot the last stays, so the first keys go last.
    slots, entries = slots[::-1], entries[::-1]
    while len(slots):
        slots = slots & (len(index) - 1)
        free = index[slots] == 0
        index[slots[free]] = entries[free]
        displaced = (index[slots] ^ entries) >> VALUE_BITS != 0
        slots, entries = slots[displaced] + 1, entries[displaced]
    return index


@Kernel
def _find_all(index: Buffer, keys: Buffer, values: Buffer) -> int:
    for position in range(len(keys)):
        values[position] = find(index, keys[position])
    return 0


def find_all(index: Integers, keys: Integers) -> Integers:
    """Return the value of each key, or -1."""
    values = np.empty(len(keys), np.int64)
    _find_all(len(keys), index, keys, values)
    return values


def code_points(text: str) -> Integers:
    """Return a string's characters as numbers."""
    return np.array([text]).view(np.int32)[: len(text)]


class Strings(NamedTuple):
    """Many strings without line feeds, as one array in which a line feed ends each."""

    codes: Integers
    bounds: Integers

    @classmethod
    def parse(cls, lines: str) -> "Strings":
        """Return the strings of a text in which each is a line."""
        codes = code_points(lines)
        return cls(codes, np.append(0, np.flatnonzero(codes == ord("\n")) + 1))

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        """Pack `strings`."""
        return cls.parse(as_lines(strings))

    def sizes(self) -> Integers:
        """Return the strings' lengths."""
        return np.diff(self.bounds) - 1

    def prefix_keys(self, seed: int = 0) -> Iterator[tuple[Integers, Integers]]:
        """For each length in turn, yield which strings reach it and their keys so far."""
        sizes, keys = self.sizes(), np.full(len(self.bounds) - 1, seed, np.int64)
        members = np.arange(len(sizes))
        for position in range(sizes.max(initial=0)):
            longer = sizes[members] > position
            members = members[longer]
            keys = extend(keys[longer], self.codes[self.bounds[members] + position])
            yield members, keys

    def keys(self, seed: int = 0) -> Integers:
        """Return each string's key. A `seed` counts as a character before each string."""
        keys = np.full(len(self.bounds) - 1, seed, np.int64)
        for members, so_far in self.prefix_keys(seed):
            keys[members] = so_far
        return keys


def as_lines(strings: Sequence[str]) -> str:
    """Return a text in which each string is a line."""
    return "\n".join(strings) + "\n" * (len(strings) > 0)


def from_lines(lines: str) -> list[str]:
    """Undo `as_lines`."""
    return lines.split("\n")[:-1]


def pick(codes: Integers, starts: Integers, sizes: Integers) -> Strings:
    """Return the strings at `starts` in an array of characters, or of their entries."""
    bounds = np.append(0, np.cumsum(sizes + 1))
    places = np.repeat(starts - bounds[:-1], sizes + 1) + np.arange(bounds[-1])
    picked = (codes.take(places, mode="clip") & 0x1FFFFF).astype("<i4")
    picked[bounds[1:] - 1] = ord("\n")
    return Strings(picked, bounds)


def gather(codes: Integers, starts: Integers, sizes: Integers) -> list[str]:
    """Return what `pick` does, as Python's strings."""
    return from_lines(pick(codes, starts, sizes).codes.tobytes().decode("utf-32-le"))
