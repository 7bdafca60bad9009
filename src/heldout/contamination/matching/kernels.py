"""The compiled loops over a corpus's bytes and words. A word is a 64-bit hash, and never a string."""

# ruff: noqa: C901, SIM102
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators

import numpy as np
from numba import uint64

from heldout._compiled import cached

BASE = np.uint64(0x9E3779B97F4A7C15)
ALONE = np.uint64(2)  # in place of a factor, which is odd or 0: this character is a word by itself
LETTER = np.uint64(4)  # likewise, but its stem takes in the three letters before it
DECAY_STEPS = 64  # entries of the decay table for each item's length
_TINY = 1e-12
_ENOUGH = 0.6  # of an item's length; a shorter span could match by leaving out whatever differs


@cached
def split_words(data, bounds, factors, terms, letters, hashes, ends, firsts):
    """Hash each word, and note the byte at which it ends. `firsts` gets each document's first word.

    A character takes the hash h to h * factor + term. So a separator has neither, and an accent has the factor 1.
    No branch depends on where a word ends, since the processor could not predict it.
    Unless `letters` is None, only that many count in each word, and any digits.
    """
    one, count, size = uint64(1), uint64(0), 0
    for document in range(len(bounds) - 1):
        firsts[document] = count
        at, end, value = uint64(bounds[document]), uint64(bounds[document + 1]), uint64(0)
        recent = uint64(0)
        while at < end:
            code = uint64(data[at])
            hashes[count], ends[count] = value, at
            at += one
            if code >= 0x80:
                more = 1 + (code >= 0xE0) + (code >= 0xF0)
                code &= uint64(0x3F >> more)
                for _ in range(more):
                    code = code << uint64(6) | uint64(data[at] & 0x3F)
                    at += one
                if code >= len(factors) or factors[code] == ALONE or factors[code] == LETTER:
                    if letters is not None and code < len(factors) and factors[code] == LETTER:
                        code = recent = recent << uint64(16) | code
                    count += uint64(value != 0)
                    hashes[count], ends[count] = (code * BASE) ^ (code << uint64(29)), at
                    count, value, size = count + one, uint64(0), 0
                    continue
            elif code == 44 and value != 0 and 48 <= data[at] <= 57 and 48 <= data[at - uint64(2)] <= 57:
                if at + uint64(2) < end and 48 <= data[at + one] <= 57 and 48 <= data[at + uint64(2)] <= 57:
                    continue  # 1,000 is 1000
            factor = factors[code]
            count += uint64((factor == 0) & (value != 0))
            changed = value * factor + terms[code]
            if letters is not None:
                size = (size + (factor != 1)) * (factor != 0)
                changed = value if (size > letters) & (code - uint64(48) > 9) else changed
            value = changed
    firsts[len(bounds) - 1] = count


@cached
def hash_runs(words, starts, lengths):
    keys = np.zeros(len(starts), np.uint64)
    for run in range(len(starts)):
        for at in range(starts[run], starts[run] + lengths[run]):
            keys[run] = (keys[run] + words[at]) * BASE
    return keys


@cached
def find_runs(words, firsts, anchor, sieve, shift, keys, runs, item_words, item_firsts):
    """For each item: its most words covered in one place, that place's first and last word, and how many places.

    `keys` are the sorted hashes of the first `anchor` words of `runs`, and `sieve` has a bit set for each. A run is
    its item, its place in `item_words`, its length, how many words come before the anchor, and whether it is the
    whole item, which counts as one word more than the item has.
    """
    items = len(item_firsts) - 1
    best, current = np.zeros((items, 4), np.int64), np.full((items, 3), -1, np.int64)
    stamps = np.full(len(item_words), -1, np.int64)
    leaving = uint64(1)
    for _ in range(anchor):
        leaving *= BASE
    for document in range(len(firsts) - 1):
        first, end, key = firsts[document], firsts[document + 1], uint64(0)
        width = min(anchor, end - first)  # a shorter document is its own anchor
        if width == 0:
            continue
        for at in range(first, first + width - 1):
            key = (key + words[at]) * BASE
        gone = uint64(0)
        for at in range(first, end - width + 1):
            key = (key + (words[uint64(at + width - 1)] - gone)) * BASE
            gone = words[uint64(at)] * leaving
            bit = key >> shift
            if not sieve[bit >> uint64(3)] >> (bit & uint64(7)) & 1:
                continue
            for run in range(np.searchsorted(keys, key), len(keys)):
                if keys[run] != key:
                    break
                item, place, length, lead, is_whole = runs[run]
                start, same = at - lead, 0
                if start < first or start + length > end:
                    continue
                while same < length and words[start + same] == item_words[place + same]:
                    same += 1
                if same < length:
                    continue
                state, size = current[item], item_firsts[item + 1] - item_firsts[item]
                if state[2] <= first or start > state[2] + size:
                    state[0], state[1] = 0, start
                    best[item, 3] += 1
                for word in range(place, place + length):
                    state[0] += stamps[word] != state[1]
                    stamps[word] = state[1]
                state[2] = max(state[2], start + length)
                if is_whole and best[item, 0] <= size:
                    best[item, 0], best[item, 1], best[item, 2] = size + 1, start, start + length
                elif state[0] > best[item, 0]:
                    best[item, 0], best[item, 1], best[item, 2] = state[0], state[1], state[2]
    return best


@cached
def find_peaks(words, firsts, slots, shift, spans, owners, weights, sizes, decay, floors, kept):
    """For each item, the `kept` places where most of its weight was lately seen: the scores, and the words.

    `slots` is an open hash table of the items' words, and `spans` gives each slot's range of `owners` and
    `weights`. A word's weight fades as the text goes on, and seeing it again restores it, so no window is needed.
    """
    items, never = len(sizes), -(1 << 40)
    scores, places = np.zeros((items, kept)), np.full((items, kept), never, np.int64)
    running, latest, newest = np.zeros(items), np.full(items, never, np.int64), np.zeros(items, np.int64)
    seen, bars, rates = np.full(len(owners), never, np.int64), floors.copy(), DECAY_STEPS / sizes
    mask, faded = uint64(len(slots) - 1), len(decay) - 1
    for document in range(len(firsts) - 1):
        first = firsts[document]
        for at in range(first, firsts[document + 1]):
            word = words[uint64(at)]
            slot = word * BASE >> shift
            while slots[slot] != word and slots[slot] != 0:
                slot = (slot + uint64(1)) & mask
            for posting in range(uint64(spans[slot, 0]), uint64(spans[slot, 1])):
                item = uint64(owners[posting])
                # What was seen in an earlier document is gone.
                left = decay[uint64(min(int((at - latest[item]) * rates[item]), faded))] * (
                    latest[item] >= first
                )
                own = decay[uint64(min(int((at - seen[posting]) * rates[item]), faded))] * (
                    seen[posting] >= first
                )
                score = running[item] * left + weights[posting] * (1 - own)
                running[item], latest[item], seen[posting] = score, at, at
                if score < bars[item]:
                    continue
                rank = newest[item]
                if places[item, rank] < first or at - places[item, rank] > 2 * sizes[item]:
                    rank = np.argmin(scores[item])
                if score > scores[item, rank]:
                    scores[item, rank], places[item, rank], newest[item] = score, at, rank
                    bars[item] = max(bars[item], scores[item].min())
    return scores, places


@cached
def best_spans(terms, firsts, breaks, owners, item_terms, item_firsts, weights, is_number, number_shares):
    """In each passage, the run of sentences most like its item, and how like it is.

    That is the cosine of their sets of terms. By the item's `number_shares`, it is raised if their numbers agree,
    and lost if they do not. `weights` are squared already.
    """
    best, spans = np.zeros(len(owners)), np.zeros((len(owners), 2), np.int64)
    wanted, counted = np.full(len(weights), -1, np.int64), np.full(len(weights), -1, np.int64)
    for passage, item in enumerate(owners):
        whole, whole_numbers, share = _TINY, _TINY, number_shares[item]
        for term in item_terms[item_firsts[item] : item_firsts[item + 1]]:
            if wanted[term] != passage:
                wanted[term] = passage
                whole += weights[term]
                whole_numbers += weights[term] * is_number[term]
        first, end = firsts[passage], firsts[passage + 1]
        enough = _ENOUGH * (item_firsts[item + 1] - item_firsts[item]) + 1
        spans[passage, 0], spans[passage, 1] = first, end
        for start in range(first, end):
            if start > first and not breaks[start - 1]:
                continue
            shared, shared_numbers, total, total_numbers = 0.0, 0.0, _TINY, _TINY
            for at in range(start, end):
                term = terms[at]
                if counted[term] != start:
                    counted[term] = start
                    total += weights[term]
                    total_numbers += weights[term] * is_number[term]
                    if wanted[term] == passage:
                        shared += weights[term]
                        shared_numbers += weights[term] * is_number[term]
                if breaks[at] or at == end - 1:
                    agreement = shared_numbers**2 / (whole_numbers * total_numbers)
                    likeness = (shared / np.sqrt(whole * total)) ** (1 - share / 2)
                    likeness *= 1 - share + share * agreement**2
                    likeness *= min(1.0, (at + 1 - start) / enough)
                    # Of two that are as alike, the one that starts later has less of the text before it.
                    if likeness > best[passage] + (_TINY if at + 1 > spans[passage, 1] else -_TINY):
                        best[passage], spans[passage, 0], spans[passage, 1] = likeness, start, at + 1
    return best, spans
