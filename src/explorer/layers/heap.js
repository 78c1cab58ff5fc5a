/* The live heap over time, one site on top of another. A click selects what was live at that moment. */
import { themed, tint, writeFitted } from '../base/canvas.js';
import { formatBytes, formatShare } from '../base/format.js';
import { memo } from '../base/memo.js';
import { extent, roundStep } from '../base/numbers.js';
import { spotsUnder } from '../model/costs.js';
import { largestSites, liveOver, worstChurn } from '../model/heap.js';
import { hasCost, phasesUnder } from '../model/recording.js';
import { choosingCost } from '../model/state.js';
import { BIN_PIXELS, drawBins, stacked } from './bins.js';
import { drawKey, keyHeight } from './key.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { Plot, Scope, Surface } from './kinds.js' */

const LOWEST = 96;
const PEAK_MARK = 4;
/** Beside the axis's label, and under the mark of the peak. */
const [NOTE_LEFT, NOTE_MIDDLE] = [72, 12];

/** @param {Recording} recording */
export function heapHeight(recording) {
    return Math.max(keyHeight(largestSites(recording, '').groups.length), LOWEST);
}

/** @param {Scope} scope @param {Surface} surface */
function markPeak({ recording: { peakTime }, layer, x }, { pen }) {
    if (peakTime === undefined || layer.owner) return;
    pen.fillStyle = themed('text');
    pen.beginPath();
    for (const [across, down] of [
        [-1, 0],
        [1, 0],
        [0, 1.5],
    ])
        pen.lineTo(x(peakTime) + across * PEAK_MARK, down * PEAK_MARK);
    pen.fill();
}

/** Such blocks leave no trace in the graph. @param {Scope} scope @param {Surface} surface */
function tellOfChurn({ recording, layer, hide, width }, { pen }) {
    const site = !layer.owner && worstChurn(recording, hide);
    if (!site) return;
    const text = `Short-lived: ${formatShare(site.share)} of all allocations are at ${site.name} ${site.where} and freed within 1 ms. See the Heap panel.`;
    pen.fillStyle = themed('text');
    writeFitted(pen, text, NOTE_LEFT, NOTE_MIDDLE, width - NOTE_LEFT);
}

/** @param {Scope} scope @returns {Plot} */
export function plotHeap(scope) {
    const { threads, view, width, x, hide } = scope;
    if (!hasCost(scope.recording, 'live'))
        return { draw() {}, describe: () => [], remark: 'record with --heap to see this' };
    const live = scope.recording.inCost('live');
    const sites = largestSites(live, hide);
    const count = Math.ceil(width / BIN_PIXELS);
    const step = (BIN_PIXELS * (view[1] - view[0])) / width;
    /** @param {(block: number) => boolean} [takes] */
    function measure(takes) {
        const rows = liveOver(
            live,
            threads,
            [view[0], view[0] + count * step],
            count,
            sites,
            takes,
        );
        return rows.map((row) => row.fill(0, Math.ceil(x(live.duration) / BIN_PIXELS)));
    }
    const whole = measure();
    const tops = stacked(whole);
    const chosenTops = memo((/** @type {string} */ phase, /** @type {number} */ picked) => {
        const [takesPhase, takesSpot] = [
            phasesUnder(live, phase),
            picked < 0 ? null : spotsUnder(live, picked),
        ];
        const { samples } = live;
        return stacked(
            measure((i) => takesPhase[samples.phase[i]] > 0 && takesSpot?.[samples.spot[i]] !== 0),
        );
    });
    /** @param {Surface} surface @param {Float64Array[]} all @param {number} strength */
    function drawTops(surface, all, strength) {
        for (let i = all.length - 1; i >= 0; i--)
            drawBins(surface, all[i], tint(sites.groups[i].colour, strength));
    }
    const binAt = (/** @type {number} */ time) =>
        Math.min(Math.floor(x(time) / BIN_PIXELS), count - 1);
    return {
        axis: { low: 0, high: extent(tops[tops.length - 1]).high, format: formatBytes },
        writesInGutter: true,
        draw(surface) {
            const { phase, picked } = surface;
            const narrowed = phase || picked >= 0;
            if (narrowed) drawTops(surface, tops, 0.2);
            drawTops(surface, narrowed ? chosenTops(phase, picked) : tops, 0.75);
            markPeak(scope, surface);
            tellOfChurn(scope, surface);
            drawKey(
                surface,
                sites.groups.map(({ name, where, colour }) => ({
                    name: `${name} ${where}`,
                    colour,
                })),
            );
        },
        describe({ time }) {
            const bin = binAt(time);
            const rows = sites.groups.flatMap(({ name, where, colour }, i) =>
                whole[i][bin]
                    ? {
                          colour: themed(colour),
                          label: `${name} ${where}`,
                          value: formatBytes(whole[i][bin]),
                      }
                    : [],
            );
            return [
                { label: 'live', value: formatBytes(tops[tops.length - 1][bin]) },
                ...rows.reverse(),
                { note: 'Sampled. Click for the stacks of what was live.' },
            ];
        },
        click({ time }, state) {
            /* A round time makes a short command. */
            const round = roundStep(Math.max(step / 20, 1), [1]);
            const moment = Math.max(
                Math.round((view[0] + (binAt(time) + 0.5) * step) / round) * round,
                1,
            );
            const panel = state.panel === 'heap' ? 'heap' : 'flame';
            return { ...choosingCost('live'), range: [0, moment], owner: scope.layer.owner, panel };
        },
    };
}
