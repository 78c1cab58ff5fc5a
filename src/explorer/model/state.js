/* All that the user has chosen. Parts of the page only read it, and ask the app to change it. */
import { clamp } from '../base/numbers.js';

/** @import { Strip } from './layout.js' */
/** @import { Line, Recording } from './recording.js' */

/**
 * @typedef {[from: number, to: number]} Range In microseconds; `to` is outside it.
 * @typedef {ReturnType<typeof initialState>} State
 *
 * @typedef {object} App
 * @property {Recording[]} recordings In the chosen cost.
 * @property {number} duration Of the longest.
 * @property {State} state
 * @property {(changes: Partial<State>) => void} update Redraws in the next frame.
 *
 * @typedef {{node: HTMLElement, render: () => void}} Part
 */

const NARROWEST_VIEW = 20;

/** @param {Recording[]} recordings */
export function initialState(recordings) {
    const pair = recordings.length === 2;
    return {
        view: /** @type {Range} */ ([0, Math.max(...recordings.map(({ duration }) => duration))]),
        preset: 'beside',
        /** The user's own strips, in place of the preset's. */
        layout: /** @type {Strip[] | null} */ (null),
        /** The strip that is being edited, or -1. */
        editing: -1,

        /* The selection. */
        recording: pair ? 1 : 0,
        cost: recordings[0].opening.cost,
        range: /** @type {Range | null} */ (null),
        owner: recordings[0].opening.owner,
        phase: '',
        /** A function of that recording, or -1. */
        picked: -1,
        marker: /** @type {Line | null} */ (null),
        /** The hot path whose steps are listed, or -1. */
        path: -1,

        panel: 'flame',
        compare: pair,
        /** As --own and --hide. */
        own: recordings[pair ? 1 : 0].rules.own,
        hide: recordings[0].rules.hidden.join('|'),
        collapse: false,
        search: '',
        inverted: false,
        zoom: /** @type {number[]} */ ([]),
        order: 'self',
        x: 'cpu/wall',
        y: 'faults/wall',
        theme: '',
    };
}

/** Functions and lines belong to one recording. @param {State} state @param {number} recording */
export function choosing(state, recording) {
    return recording === state.recording
        ? {}
        : { recording, picked: -1, marker: null, path: -1, zoom: [] };
}

/** The flame graph of another cost has other boxes. @param {string} cost */
export function choosingCost(cost) {
    return { cost, zoom: [] };
}

/** The nearest view that lies within the run. @param {number} duration @param {Range} wanted @returns {Range} */
export function fitView(duration, [from, to]) {
    const length = Math.round(Math.min(Math.max(to - from, NARROWEST_VIEW), duration));
    const start = Math.round(clamp((from + to - length) / 2, 0, duration - length));
    return [start, start + length];
}

/** @param {App} app @param {Range} wanted */
export function show(app, wanted) {
    app.update({ view: fitView(app.duration, wanted) });
}

/** @param {App} app @param {number} factor Below 1 zooms in. @param {number} [fixed] The time that stays put. */
export function zoomBy(app, factor, fixed) {
    const [from, to] = app.state.view;
    const centre = fixed ?? (from + to) / 2;
    const scale = Math.max(factor, NARROWEST_VIEW / (to - from));
    show(app, [centre + (from - centre) * scale, centre + (to - centre) * scale]);
}

/** @param {App} app @param {number} widths Of the view. */
export function panBy(app, widths) {
    const [from, to] = app.state.view;
    show(app, [from + (to - from) * widths, to + (to - from) * widths]);
}

/** @param {App} app */
export function showSelection(app) {
    const [from, to] = app.state.range ?? [0, app.duration];
    show(app, [from - (to - from) / 20, to + (to - from) / 20]);
}
