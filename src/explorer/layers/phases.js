/* Layers of named spans: the program's own phases, and those found from its samples. */
import { fillBox, nthColour, themed, tint, writeFitted } from '../base/canvas.js';
import { formatCount, formatDuration, formatSeconds, formatWhole } from '../base/format.js';
import { ownerTitle } from '../model/owners.js';
import { arrangePhases, marksPhases, MAX_ROWS } from '../model/phase_rows.js';
import { instanceSpan, phasesUnder } from '../model/recording.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Range, State } from '../model/state.js' */
/** @import { Plot, Point, Scope } from './kinds.js' */

const ROW = 19;
const TOP = 3;

/** @param {number} phase */
export function phaseColour(phase) {
    return phase ? nthColour(phase - 1) : 'grey';
}

/** The pixels that the phases of some threads need. @param {Recording} recording @param {number[]} threads */
export function phaseBand(recording, threads) {
    const { rows } = arrangePhases(recording, threads);
    return rows && TOP + ROW * rows;
}

/** Selects a phase and shows its marker, or undoes that. @param {Recording} recording @param {number} phase @param {State} state */
export function togglingPhase({ phases }, phase, state) {
    const { path, marker } = phases[phase];
    return state.phase === path ? { phase: '', marker: null } : { phase: path, marker, picked: -1 };
}

/**
 * @param {Pen} pen @param {{left: number, right: number, row: number}} box
 * @param {string} name @param {string} colour @param {boolean} faded
 */
function drawSpan(pen, { left, right, row }, name, colour, faded) {
    const width = right - left;
    pen.fillStyle = tint(colour, faded ? 0.14 : Number(themed('fill')));
    fillBox(pen, left, TOP + row * ROW, width > 3 ? width - 1 : Math.max(width, 1), ROW - 1);
    pen.fillStyle = themed(faded ? 'muted' : 'text');
    const start = Math.max(left, 0) + 5;
    writeFitted(pen, name, start, TOP + (row + 0.5) * ROW, right - start - 4);
}

/**
 * The instance at a point, and its thread.
 * @param {Scope} scope @param {{thread: number, top: number}[]} placed @param {Point} point
 */
function instanceAt({ recording, view, width }, placed, { time, y }) {
    const { start, length, phase } = recording.instances;
    const row = Math.floor((y - TOP) / ROW);
    let nearest;
    let reach = (view[1] - view[0]) / width;
    for (const { thread, top } of placed) {
        for (let [i, end] = instanceSpan(recording, thread); i < end; i++) {
            const distance = Math.max(start[i] - time, time - start[i] - length[i], 0);
            if (distance <= reach && top + recording.phases[phase[i]].depth === row)
                [nearest, reach] = [{ instance: i, thread }, distance];
        }
    }
    return nearest;
}

/**
 * Whose samples an instance holds. Where a main thread alone marks phases, the other threads of its
 * process work in them too, but a lane of one thread stays with that thread.
 * @param {Recording} recording @param {number} thread @param {string | undefined} lane Its owner.
 */
function ownerOfInstance(recording, thread, lane) {
    const { threads, processes } = recording;
    const { process, id } = threads[thread];
    const hasRival = threads.some(
        (each, i) => each.process === process && i !== thread && marksPhases(recording, i),
    );
    if (hasRival || id !== processes[process].id || lane?.startsWith('thread'))
        return `thread#${thread}`;
    const { rank } = processes[process];
    if (processes.length === 1) return '';
    const isWholeRank = rank >= 0 && processes.filter((each) => each.rank === rank).length === 1;
    return isWholeRank ? `rank:${rank}` : `process#${process}`;
}

/** @param {Recording} recording @param {{instance: number, thread: number}} found */
function describeInstance(recording, { instance, thread }) {
    const { instances, phases, files } = recording;
    const { path, count, drawn, wall, marker } = phases[instances.phase[instance]];
    const place = marker && `${files[marker[0]].path.split('/').pop()}:${marker[1]}`;
    const unlogged =
        drawn < count ? ` ${formatWhole(count - drawn)} were too brief to be drawn.` : '';
    return [
        { colour: themed(phaseColour(instances.phase[instance])), label: path },
        { label: 'this time', value: formatDuration(instances.length[instance]) },
        ...(count > 1
            ? [{ label: `all ${formatWhole(count)} times`, value: formatSeconds(wall) }]
            : []),
        { label: 'in', value: ownerTitle(recording, `thread#${thread}`) },
        ...(place ? [{ label: 'marker', value: place }] : []),
        {
            note: `Counted.${unlogged} Click to select the phase, or double-click for this time alone.`,
        },
    ];
}

/** @param {Scope} scope @returns {Plot} */
export function plotPhases(scope) {
    const { recording, threads, view, width, x } = scope;
    const { start, length, phase } = recording.instances;
    const { placed, rows, hidden } = arrangePhases(recording, threads);
    return {
        band: rows && TOP + ROW * rows,
        remark: hidden ? `no room for the phases of ${formatCount(hidden, 'more thread')}` : '',
        draw(surface) {
            const taken = phasesUnder(recording, surface.phase);
            for (const { thread, top } of placed) {
                let [drawnPhase, drawnTo] = [0, 0];
                /* Or its phases would seem to lie inside those above them. */
                const whose = top ? ` (${recording.threads[thread].name})` : '';
                for (let [i, end] = instanceSpan(recording, thread); i < end; i++) {
                    if (start[i] > view[1] || start[i] + length[i] < view[0]) continue;
                    const left = Math.round(Math.max(x(start[i]), -4));
                    const right = Math.round(Math.min(x(start[i] + length[i]), width + 4));
                    const { name, depth } = recording.phases[phase[i]];
                    const row = top + depth;
                    if (row >= MAX_ROWS || (phase[i] === drawnPhase && right <= drawnTo)) continue;
                    [drawnPhase, drawnTo] = [phase[i], right];
                    drawSpan(
                        surface.pen,
                        { left, right, row },
                        name + whose,
                        phaseColour(phase[i]),
                        !taken[phase[i]],
                    );
                }
            }
        },
        describe(point) {
            const found = instanceAt(scope, placed, point);
            return found ? describeInstance(recording, found) : [];
        },
        click(point, state) {
            const found = instanceAt(scope, placed, point);
            return found && togglingPhase(recording, phase[found.instance], state);
        },
        doubleClick(point, lane) {
            const found = instanceAt(scope, placed, point);
            if (!found) return undefined;
            const { instance: i, thread } = found;
            const { path, marker } = recording.phases[phase[i]];
            return {
                range: [start[i], start[i] + length[i] + 1],
                owner: ownerOfInstance(recording, thread, lane),
                phase: path,
                marker,
                picked: -1,
            };
        },
    };
}

/** @param {Scope} scope @returns {Plot} */
export function plotFoundPhases({ recording: { foundPhases }, width, x }) {
    /** @param {Point} point */
    const foundAt = ({ time }) => foundPhases.find(({ start, end }) => start <= time && time < end);
    /** @param {Point} point @returns {{range: Range} | undefined} */
    const selecting = (point) => {
        const found = foundAt(point);
        return found && { range: [found.start, found.end] };
    };
    return {
        band: TOP + ROW,
        draw({ pen }) {
            for (const { name, start, end, group } of foundPhases) {
                const [left, right] = [Math.max(x(start), -4), Math.min(x(end), width + 4)].map(
                    Math.round,
                );
                if (left <= right)
                    drawSpan(pen, { left, right, row: 0 }, name, nthColour(group), false);
            }
        },
        describe(point) {
            const found = foundAt(point);
            if (!found) return [];
            return [
                { colour: themed(nthColour(found.group)), label: found.name },
                { label: 'lasts', value: formatDuration(found.end - found.start) },
                { note: 'Found from changes in where the samples fall. Click to select its time.' },
            ];
        },
        click: selecting,
        doubleClick: selecting,
    };
}
