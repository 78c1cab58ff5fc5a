/* Numbers as people read them. */

export const US_PER_SECOND = 1e6;

/** Three digits, or more before the point. @param {number} value */
function digits(value) {
    const size = Math.abs(value);
    return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

/** @param {number} seconds */
export function formatSeconds(seconds) {
    const size = Math.abs(seconds);
    if (size >= 0.9995 || size === 0) return `${size ? digits(seconds) : 0} s`;
    if (size >= 0.9995e-3) return `${digits(seconds * 1e3)} ms`;
    return size >= 0.9995e-6 ? `${digits(seconds * 1e6)} µs` : `${digits(seconds * 1e9)} ns`;
}

/** @param {number} us */
export function formatDuration(us) {
    return formatSeconds(us / US_PER_SECOND);
}

/** A moment, with the digits that tell it from one `step` away. @param {number} us @param {number} step */
export function formatMoment(us, step) {
    const places = Math.min(6, Math.max(0, Math.ceil(6 - Math.log10(step) - 1e-9)));
    return `${(us / US_PER_SECOND).toFixed(places)} s`;
}

/** @param {number} from @param {number} to */
export function formatSpan(from, to) {
    const step = Math.max(1, (to - from) / 500);
    return `${formatMoment(from, step).slice(0, -2)} – ${formatMoment(to, step)}`;
}

/** @param {number} value @param {number} base @param {string[]} suffixes */
function scaled(value, base, suffixes) {
    let power = 0;
    for (; Math.abs(value) >= base && power + 1 < suffixes.length; power++) value /= base;
    const number = Number(value.toPrecision(Math.abs(value) >= 1000 ? 4 : 3));
    return (number && Math.abs(number) < 1e-3 ? number.toExponential() : number) + suffixes[power];
}

/** @param {number} value */
export function formatNumber(value) {
    return Math.abs(value) >= 1e15
        ? value.toExponential(2)
        : scaled(value, 1000, ['', 'k', 'M', 'G', 'T']);
}

/** @param {number} bytes */
export function formatBytes(bytes) {
    return scaled(bytes, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB']);
}

/** @param {number} count */
export function formatWhole(count) {
    return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** @param {number} count @param {string} noun */
export function formatCount(count, noun) {
    const plural = noun.endsWith('s') ? 'es' : 's';
    return `${formatWhole(count)} ${noun}${count === 1 ? '' : plural}`;
}

/** @param {number} share */
export function formatShare(share) {
    return share > 0 && share < 0.0005 ? '<0.1%' : `${(share * 100).toFixed(1)}%`;
}

/** @param {number} change @param {(value: number) => string} format */
export function formatChange(change, format) {
    return (change > 0 ? '+' : change < 0 ? '−' : '') + format(Math.abs(change));
}

/** The last parts of each path: as few as tell them all apart. @param {string[]} paths */
export function shortPaths(paths) {
    for (let kept = 1; ; kept++) {
        const ends = paths.map((path) => path.split('/').slice(-kept).join('/'));
        if (new Set(ends).size === new Set(paths).size) return ends;
    }
}

/** A word as a shell takes it. @param {string} word */
export function shellWord(word) {
    return /^[\w./:+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
