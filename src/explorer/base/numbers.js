/* Numeric helpers: clamping, binary search, round axis steps and correlations. */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
    return Math.max(low, Math.min(value, high));
}

/**
 * The first place from `begin` up to `end` that holds at least `value`, or `end`.
 * @param {ArrayLike<number>} sorted @param {number} value
 */
export function lowerBound(sorted, value, begin = 0, end = sorted.length) {
    while (begin < end) {
        const middle = (begin + end) >>> 1;
        if (sorted[middle] < value) begin = middle + 1;
        else end = middle;
    }
    return begin;
}

/** The first of 1, 2, 5, 10, 20... and their tenths that is at least `least`. @param {number} least */
export function roundStep(least, multiples = [1, 2, 5]) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * (multiples.find((multiple) => multiple * power >= least * (1 - 1e-9)) ?? 10);
}

/** The range of some values, widened to hold 0. Gaps are skipped. @param {Iterable<number>} values */
export function extent(values) {
    let [low, high] = [0, 0];
    for (const value of values) {
        if (value < low) low = value;
        if (value > high) high = value;
    }
    return { low, high };
}

/** A round number for the end of an axis. It may fall 2% short. @param {number} value */
export function roundBound(value) {
    return (
        value && Math.sign(value) * roundStep(Math.abs(value) / 1.02, [1, 1.5, 2, 3, 4, 5, 6, 8])
    );
}

/** @param {number} count */
export function indices(count) {
    return Array.from({ length: count }, (_, index) => index);
}

/** NaN where either side is constant. @param {number[]} xs @param {number[]} ys */
export function pearson(xs, ys) {
    const [meanX, meanY] = [xs, ys].map(
        (list) => list[0] + list.reduce((sum, value) => sum + (value - list[0]), 0) / list.length,
    );
    let [xy, xx, yy] = [0, 0, 0];
    xs.forEach((x, i) => {
        xy += (x - meanX) * (ys[i] - meanY);
        xx += (x - meanX) ** 2;
        yy += (ys[i] - meanY) ** 2;
    });
    return xy / Math.sqrt(xx * yy);
}

/** Equal values share the mean of their ranks. @param {number[]} values */
function ranks(values) {
    const sorted = Float64Array.from(values).sort();
    const rankOf = new Map();
    for (let first = 0, last = 0; first < sorted.length; first = ++last) {
        while (sorted[last + 1] === sorted[first]) last++;
        rankOf.set(sorted[first], (first + last) / 2);
    }
    return values.map((value) => rankOf.get(value));
}

/** @param {number[]} xs @param {number[]} ys */
export function spearman(xs, ys) {
    return pearson(ranks(xs), ranks(ys));
}

/** Adds lists up, place by place. @param {number[][]} lists */
export function sumLists(lists) {
    return (lists[0] ?? []).map((_, i) => lists.reduce((sum, list) => sum + list[i], 0));
}

/** Where one group lies in columns that hold one after another. @param {ArrayLike<number>} ends @param {number} group */
export function spanOf(ends, group) {
    /* The `| 0` tells the JavaScript engine that these are integers, which makes loops far
     * quicker. */
    return [group ? ends[group - 1] | 0 : 0, ends[group] | 0];
}

/**
 * Spreads an amount evenly from `left` to `right`, which are measured in cells, over the `count`
 * cells from `first` on. What lies outside them is dropped.
 * @param {Float64Array} cells @param {number} first @param {number} count
 * @param {number} left @param {number} right @param {number} amount
 */
export function spreadOver(cells, first, count, left, right, amount) {
    const each = amount / (right - left);
    for (let cell = left > 0 ? left | 0 : 0; cell < count && cell < right; cell++)
        cells[first + cell] +=
            each * ((right < cell + 1 ? right : cell + 1) - (left > cell ? left : cell));
}
