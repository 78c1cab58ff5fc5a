/* A lane for each hot path. The stronger its colour, the more of that time lies in occurrences. */
import { nthColour, themed, tint } from '../base/canvas.js';
import { formatCount, formatShare } from '../base/format.js';
import { clamp } from '../base/numbers.js';
import { runsBetween } from './model.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Range } from '../model/state.js' */
/** @import { HotPaths, Runs } from './model.js' */

export const LANE = 14;
const FAINTEST = 0.15;
/** A run at least this many pixels wide is drawn with a gap before the next. */
const WIDE_RUN = 12;

/** For each pixel, the part of its time that these threads spent in occurrences. @param {Runs[]} threads @param {Range} view @param {number} width */
function coverOf(threads, [from, to], width) {
    const cover = new Float32Array(Math.max(Math.ceil(width), 0));
    const x = (/** @type {number} */ time) =>
        clamp(((time - from) / (to - from)) * width, 0, width);
    let present = 0;
    for (const runs of threads) {
        const [first, last] = runsBetween(runs, from, to);
        present += Number(first < last);
        for (let i = first; i < last; i++) {
            const [left, end] = [x(runs.start[i]), x(runs.end[i])];
            const right = end - left > WIDE_RUN ? end - 1 : end;
            const density = runs.busy[i] / (runs.end[i] - runs.start[i]);
            for (let pixel = Math.floor(left); pixel < right; pixel++)
                cover[pixel] += (Math.min(right, pixel + 1) - Math.max(left, pixel)) * density;
        }
    }
    return cover.map((part) => part / (present || 1));
}

/**
 * Places count from the top left of the first lane.
 * @param {HotPaths} hot @param {Range} view @param {number} width
 * @param {(thread: number) => boolean} takes
 */
export function makeLanes({ paths, basis }, view, width, takes) {
    const shown = paths.map(({ threads }) => threads.filter(({ thread }) => takes(thread)));
    const covers = shown.map((threads) => coverOf(threads, view, width));
    const reach = (view[1] - view[0]) / width;

    /** The path at a place, with its run there if it has one. @param {number} time @param {number} y */
    function find(time, y) {
        const path = Math.floor(y / LANE);
        if (!paths[path]) return undefined;
        for (const margin of [0, reach]) {
            for (const runs of shown[path]) {
                const [first, last] = runsBetween(runs, time - margin, time + margin);
                if (first >= last) continue;
                /** @type {Range} */
                const span = [runs.start[first], runs.end[first]];
                return { path, span, count: runs.count[first] };
            }
        }
        return { path, count: 0 };
    }

    /** @param {Pen} pen @param {number} left @param {number} top */
    function draw(pen, left, top) {
        covers.forEach((cover, path) =>
            cover.forEach((part, pixel) => {
                if (!part) return;
                pen.fillStyle = tint(
                    nthColour(path),
                    FAINTEST + (1 - FAINTEST) * Math.min(part, 1),
                );
                pen.fillRect(left + pixel, top + path * LANE, 1, LANE - 2);
            }),
        );
    }

    /** @param {number} time @param {number} y @param {(length: number) => string} format @returns {TipRow[]} */
    function describe(time, y, format) {
        const found = find(time, y);
        if (!found) return [];
        const { name, count, share, length } = paths[found.path];
        const { span } = found;
        return [
            { colour: themed(nthColour(found.path)), label: name },
            ...(span
                ? [
                      {
                          label: `${formatCount(found.count, 'time')} here`,
                          value: format(span[1] - span[0]),
                      },
                  ]
                : []),
            { label: `${formatCount(count, 'time')} in all`, value: formatShare(share) },
            { note: `${basis}. Click for its ${formatCount(length, 'step')}.` },
        ];
    }

    return { find, draw, describe };
}
