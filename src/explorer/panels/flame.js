/* The flame graph. When two recordings are compared, its colours show the change. */
import { fillBox, nthColour, penFor, themed, tint, writeName } from '../base/canvas.js';
import { button, element, fill, pointIn, swatch } from '../base/dom.js';
import { formatChange, formatCount, formatShare } from '../base/format.js';
import { memo, oncePer } from '../base/memo.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { comparedCosts, flameCosts } from '../model/costs.js';
import {
    costUnder,
    estimatesOf,
    layOutFlame,
    nodesLeadingTo,
    pathTo,
    pathToMatch,
} from '../model/flame.js';
import { judgeChange } from '../model/noise.js';
import { pairFunctions } from '../model/pairing.js';
import { FIRST_REAL_FUNCTION } from '../model/recording.js';
import { functionsFound } from '../model/search.js';
import { sumBy } from '../model/tree.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Costs } from '../model/costs.js' */
/** @import { Box } from '../model/flame.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part, State } from '../model/state.js' */
/** @typedef {ReturnType<typeof comparedCosts> & ReturnType<typeof layOutFlame> & {own: boolean}} Graph */

const ROW = 19;
const MARGIN = 8;
/** A search marks a box of fewer pixels more strongly, or it would not be seen. */
const NARROW_BOX = 6;
const MODULES_IN_KEY = 5;
/** A box that grew or shrank by this part of its larger cost has the strongest colour. */
const FULL_CHANGE = 0.5;

/** Modules by their cost in the whole run, but the program's own has the first colour. */
const moduleColours = oncePer((/** @type {Recording} */ recording) => {
    const { functions, processes, samples, spots, calls } = recording;
    const bySpot = sumBy(samples.cost, samples.spot, spots.call.length);
    const self = sumBy(sumBy(bySpot, spots.call, calls.key.length), calls.key, functions.length);
    const costs = new Map();
    for (let id = FIRST_REAL_FUNCTION; id < functions.length; id++)
        costs.set(functions[id].module, (costs.get(functions[id].module) ?? 0) + self[id]);
    costs.delete('');
    if (costs.has(processes[0].name)) costs.set(processes[0].name, Infinity);
    const modules = [...costs].sort((a, b) => b[1] - a[1]);
    return new Map(modules.map(([module], i) => [module, nthColour(i)]));
});

/** @param {Graph} graph @param {Box} box */
function changeOf({ costs, other = costs, sign }, box) {
    return judgeChange({ costs, other, sign }, estimatesOf([costs, other], box));
}

const leadsFor = memo(nodesLeadingTo);

/** Tells which boxes a search finds, and which lead to those; null without one. @param {Graph} graph @param {State} state */
function searchIn({ costs }, { search, inverted }) {
    const found = functionsFound(costs.recording, search);
    if (!found) return null;
    const leads = leadsFor(costs, found, inverted);
    return {
        finds: (/** @type {Box} */ box) => found[box.id] ?? false,
        leadsOn: (/** @type {Box} */ box) => box.parts[0].nodes.some((node) => leads[node]),
    };
}

/** The row of the widest match, or else of the widest slivers that hide one. @param {Graph} graph @param {State} state */
function rowOfMatch(graph, state) {
    const search = searchIn(graph, state);
    if (!search) return undefined;
    const boxes = graph.boxes
        .filter(({ depth }) => depth >= graph.zoomDepth)
        .sort((a, b) => b.width - a.width || a.depth - b.depth);
    return (boxes.find(search.finds) ?? boxes.find((box) => box.slivers && search.leadsOn(box)))
        ?.depth;
}

/** @param {App} app */
export function zoomToMatch({ recordings, state, update }) {
    const costs = flameCosts(comparedCosts(recordings, state).costs, state);
    const found = functionsFound(costs.recording, state.search);
    const zoom = found && pathToMatch(costs, found, state.inverted);
    if (zoom) update({ zoom, picked: zoom.at(-1), marker: null });
}

/** Whether a box is the library call at the end of a stack of own code. @param {Graph} graph @param {Box} box */
function isCall({ costs, own }, box) {
    const shown = costs.recording.functions[box.id];
    return own && Boolean(shown?.module) && !shown.own;
}

/** @param {Graph} graph @param {Box} box */
function colourOf(graph, box) {
    const { recording } = graph.costs;
    const strength = Number(themed('fill'));
    if (graph.other && !box.slivers) {
        const { change, isSignificant } = changeOf(graph, box);
        if (!isSignificant) return tint('grey', 0.25);
        const level = Math.min(Math.abs(change) / Math.max(...box.costs) / FULL_CHANGE, 1);
        return tint(change > 0 ? 'red' : 'blue', 0.2 + level * strength);
    }
    if (!recording.functions[box.id]?.module || isCall(graph, box)) return tint('grey', 0.3);
    const colour =
        moduleColours(recording.whole ?? recording).get(recording.functions[box.id].module) ??
        'grey';
    return tint(colour, strength - 0.04 * (box.id % 4));
}

/** @param {Graph} graph @param {Box} box @param {'short' | 'bare' | 'calledAs'} spelling */
function nameOf({ costs, other }, { id, slivers }, spelling) {
    if (id < 0) return slivers ? formatCount(slivers, 'narrow function') : 'all';
    if (!other) return costs.recording.functions[id][spelling];
    const { keys, named } = pairFunctions(costs, other);
    return named[keys[0][id]][spelling];
}

/** @param {Pen} pen @param {Graph} graph @param {State} state @param {{width: number, top: number, bottom: number}} sight */
function drawBoxes(pen, graph, state, { width, top, bottom }) {
    const search = searchIn(graph, state);
    for (const box of graph.boxes) {
        const y = box.depth * ROW;
        if (y + ROW < top || y > bottom) continue;
        const left = Math.round(box.left * width);
        const room = Math.round((box.left + box.width) * width) - left;
        if (room === 0 && !search?.leadsOn(box)) continue;
        const faded = search ? !search.finds(box) : box.depth < graph.zoomDepth;
        const strength = room < NARROW_BOX ? 1 : Number(themed('hottest'));
        const marked = search && !graph.other && tint('orange', strength);
        pen.fillStyle = faded ? tint('grey', 0.14) : marked || colourOf(graph, box);
        fillBox(pen, left, y, Math.max(room - 1, 1), ROW - 1);
        if (faded && search?.leadsOn(box)) {
            const height = room < NARROW_BOX ? ROW - 1 : 2;
            pen.fillStyle = tint('accent', 0.6);
            pen.fillRect(left, y + ROW - 1 - height, Math.max(room - 1, 2), height);
        }
        pen.fillStyle = pen.strokeStyle = themed(faded ? 'muted' : 'text');
        writeName(
            pen,
            nameOf(graph, box, isCall(graph, box) ? 'calledAs' : 'bare'),
            left + 5,
            y + ROW / 2,
            room - 9,
        );
        if (box.id >= 0 && box.id === state.picked)
            pen.strokeRect(left + 0.5, y + 0.5, Math.max(room - 2, 0), ROW - 2);
    }
}

/** @param {Graph} graph @param {Box} box @returns {TipRow[]} */
function describeBox(graph, box) {
    const { costs, other, sign } = graph;
    const { formatCost, functions } = costs.recording;
    const rows = [costs, other ?? costs].slice(0, box.costs.length).map((side, i) => ({
        label: other ? side.recording.name : 'in this stack',
        value: `${formatCost(box.costs[i])} (${formatShare(box.costs[i] / (side.total || 1))})`,
    }));
    if (box.slivers) return [rows[0], { note: 'Sampled. Double-click to zoom, or search.' }];
    if (other) {
        const { change, margin } = changeOf(graph, box);
        if (sign > 0) rows.reverse();
        rows.push({
            label: 'change',
            value: `${formatChange(change, formatCost)} ± ${formatCost(margin)}`,
        });
    } else if (box.id > 0 && !isCall(graph, box)) {
        rows.push({
            label: 'self, in all stacks',
            value: formatCost(costs.byFunction.self[box.id]),
        });
    }
    const { module, home } = functions[box.id] ?? {};
    if (home) rows.push({ label: 'file', value: home.slice(home.lastIndexOf('/') + 1) });
    if (module) rows.push({ label: 'module', value: module });
    const isCounted = box.id > 0 && box.id < FIRST_REAL_FUNCTION;
    return [
        ...rows,
        {
            note: isCounted
                ? 'Counted, with no samples.'
                : 'Sampled. Click for the source, double-click to zoom.',
        },
    ];
}

/** The line under the graph: what the colours mean, and what a search found. @param {App} app @param {Graph} graph */
function captionOf(app, { costs, other, zoomDepth, own }) {
    const { state, update } = app;
    const { recording, total } = costs;
    const shown = new Set(
        recording.functions.map((each, id) => costs.byFunction.total[id] > 0 && each.module),
    );
    const modules = [...moduleColours(recording.whole ?? recording)].filter(([module]) =>
        shown.has(module),
    );
    const keys = other
        ? [
              ['costs more', 'red'],
              ['costs less', 'blue'],
              ['within noise', 'grey'],
          ]
        : modules.slice(0, MODULES_IN_KEY).concat(own ? [['library calls', 'grey']] : []);
    const found = functionsFound(recording, state.search);
    const matched = found && costUnder(costs, found);
    const way = element('span', 'key', element('i', 'way'), 'leads to a match');
    return [
        found && way,
        ...(found && !other ? [['match', 'orange']] : keys).map(([text, colour]) =>
            element('span', 'key', swatch(tint(colour, Number(themed('fill')))), text),
        ),
        other && !found && element('span', {}, `Widths are those of ${recording.name}`),
        element('span', 'spacer'),
        matched !== null &&
            element(
                'data',
                { className: 'matched', value: String(matched) },
                `Found in ${recording.formatCost(matched)} (${formatShare(matched / (total || 1))})`,
            ),
        Boolean(matched) &&
            button('Go there', () => zoomToMatch(app), 'Zoom to the costliest match (Enter)'),
        zoomDepth > 0 && button('Zoom out', () => update({ zoom: [] })),
    ];
}

/** @param {App} app @returns {Part} */
export function createFlame(app) {
    const canvas = element('canvas', { role: 'img', ariaLabel: 'Flame graph' });
    const sheet = element('div', {}, canvas);
    const scroller = element('div', { className: 'flame', onscroll: () => app.update({}) }, sheet);
    const caption = element('div', 'caption');
    const width = () => Math.max(scroller.clientWidth - 2 * MARGIN, 1);

    const layOut = memo(
        /** @param {Costs} costs @param {Costs | undefined} other @param {number} sign @param {boolean} inverted @param {number[]} zoom @param {number} pixels @param {boolean} own */
        (costs, other, sign, inverted, zoom, pixels, own) => {
            const made = layOutFlame(other ? [costs, other] : [costs], inverted, zoom, 1 / pixels);
            const deepest = made.boxes.reduce((most, { depth }) => Math.max(most, depth), 0);
            sheet.style.height = `${(deepest + 1) * ROW + 2 * MARGIN}px`;
            return { costs, other, sign, own, ...made };
        },
    );
    function graph() {
        const { state } = app;
        const { costs, other, sign } = comparedCosts(app.recordings, state);
        const [first, second] = [flameCosts(costs, state), other && flameCosts(other, state)];
        return layOut(first, second, sign, state.inverted, state.zoom, width(), state.own);
    }

    /** @param {(box: Box, event: MouseEvent) => void} onBox @param {() => void} onNothing */
    const handler = (onBox, onNothing) => (/** @type {MouseEvent} */ event) => {
        const { x, y } = pointIn(event, sheet);
        const [along, depth] = [(x - MARGIN) / width(), Math.floor((y - MARGIN) / ROW)];
        const box = graph().boxes.find(
            (each) => each.depth === depth && along >= each.left && along < each.left + each.width,
        );
        return box ? onBox(box, event) : onNothing();
    };
    canvas.onpointermove = handler(
        (box, event) => showTip(event, nameOf(graph(), box, 'short'), describeBox(graph(), box)),
        hideTip,
    );
    canvas.onpointerleave = hideTip;
    canvas.onclick = handler(
        (box) =>
            app.update({ picked: (isCall(graph(), box) ? box.parent : box)?.id, marker: null }),
        () => app.update({ picked: -1 }),
    );
    canvas.ondblclick = handler(
        (box) => app.update({ zoom: pathTo(box) }),
        () => app.update({ zoom: [] }),
    );

    const paint = memo(
        (
            /** @type {Graph} */ shown,
            /** @type {number} */ top,
            /** @type {number} */ height,
            /** @type {unknown[]} */ ..._others
        ) => {
            const pen = penFor(canvas, width() + 2 * MARGIN, height);
            pen.translate(MARGIN, MARGIN - top);
            if (shown.costs.total > 0)
                drawBoxes(pen, shown, app.state, {
                    width: width(),
                    top: top - MARGIN,
                    bottom: top + height,
                });
            fill(
                caption,
                ...(shown.costs.total > 0
                    ? captionOf(app, shown)
                    : ['The selection holds no samples.']),
            );
        },
    );
    const reveal = memo((/** @type {unknown[]} */ ..._causes) => {
        const row = rowOfMatch(graph(), app.state);
        if (row !== undefined) scroller.scrollTop = (row + 0.5) * ROW - scroller.clientHeight / 2;
    });
    return {
        node: element('div', 'column', scroller, caption),
        render() {
            const { picked, search, inverted, zoom } = app.state;
            reveal(search, inverted, zoom);
            paint(
                graph(),
                scroller.scrollTop,
                scroller.clientHeight,
                picked,
                search,
                document.documentElement.dataset.theme,
            );
        },
    };
}
