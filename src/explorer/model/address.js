/* Saves the page's state in the URL fragment (after the '#'), and restores it. */
import { US_PER_SECOND } from '../base/format.js';
import { FUNCTION_ORDERS } from '../panels/functions.js';
import { offeredPanels, PANELS } from '../panels/panels.js';
import { parseLayout, printLayout } from './layout.js';
import { OWNER_PATTERN } from './owners.js';
import { PRESETS } from './presets.js';
import { offeredCosts } from './recording.js';
import { fitView, initialState } from './state.js';

/** @import { Recording } from './recording.js' */
/** @import { State } from './state.js' */

/**
 * `read` gives undefined for a text that makes no sense.
 * @typedef {{read: (text: string) => unknown, write: (value: any) => string}} Codec
 */

/** @type {Codec} */
const TEXT = { read: (text) => text, write: String };
/** @type {Codec} */
const SWITCH = { read: (text) => text === '1', write: (on) => (on ? '1' : '0') };

/** @param {RegExp} pattern @param {(text: string) => unknown} read @returns {Codec} */
function matching(pattern, read = String) {
    return { read: (text) => (pattern.test(text) ? read(text) : undefined), write: String };
}

/** @param {string[]} names @returns {Codec} */
function oneOf(names) {
    return { read: (text) => names.find((name) => name === text), write: String };
}

/** @param {string} text */
const numbers = (text) => text.split(',').map(Number);

/** In seconds, as in "1.5,2". @type {Codec} */
const RANGE = {
    read(text) {
        const [from, to] = numbers(text).map((seconds) => Math.round(seconds * US_PER_SECOND));
        return from >= 0 && from < to && Number.isFinite(to) ? [from, to] : undefined;
    },
    write: (range) =>
        range.map((/** @type {number} */ us) => Math.round(us) / US_PER_SECOND).join(),
};

/** @type {Record<Exclude<keyof State, 'editing'>, Codec>} */
const CODECS = {
    view: RANGE,
    range: RANGE,
    recording: matching(/^\d+$/, Number),
    cost: TEXT,
    owner: matching(OWNER_PATTERN),
    phase: TEXT,
    picked: matching(/^\d+$/, Number),
    marker: matching(/^\d+,\d+$/, numbers),
    path: matching(/^\d+$/, Number),
    panel: oneOf(Object.keys(PANELS)),
    compare: SWITCH,
    own: SWITCH,
    hide: TEXT,
    collapse: SWITCH,
    search: TEXT,
    inverted: SWITCH,
    zoom: matching(/^\d+(,\d+)*$/, numbers),
    order: oneOf(FUNCTION_ORDERS),
    x: TEXT,
    y: TEXT,
    theme: oneOf(['light', 'dark']),
    preset: oneOf(Object.keys(PRESETS)),
    layout: { read: parseLayout, write: printLayout },
};

/** Only what differs from the first screen is written. @param {Recording[]} recordings @param {State} state */
export function writeAddress(recordings, state) {
    /** @type {Record<string, unknown>[]} */
    const [now, first] = [state, initialState(recordings)];
    const fields = new URLSearchParams();
    for (const [key, { write }] of Object.entries(CODECS)) {
        const [text, usual] = [now[key], first[key]].map((value) =>
            value === null ? null : write(value),
        );
        if (text !== null && text !== usual) fields.set(key, text);
    }
    return `#${fields.toString().replaceAll('%2C', ',').replaceAll('%2F', '/')}`;
}

/**
 * What does not fit these recordings is left at its default.
 * @param {Recording[]} recordings @param {string} hash @param {(message: string) => void} tell
 */
export function readAddress(recordings, hash, tell) {
    const first = initialState(recordings);
    const state = { ...first };
    const fields = new URLSearchParams(hash.slice(1));
    for (const [key, { read }] of Object.entries(CODECS)) {
        try {
            const value = fields.has(key) ? read(fields.get(key) ?? '') : undefined;
            if (value !== undefined) Object.assign(state, { [key]: value });
        } catch (error) {
            tell(
                `The ${key} in the address was left out: ${/** @type {Error} */ (error).message}.`,
            );
        }
    }
    if (state.recording >= recordings.length) state.recording = first.recording;
    if (!offeredCosts(recordings).some(({ name }) => name === state.cost)) state.cost = first.cost;
    if (!offeredPanels(recordings).includes(state.panel)) state.panel = first.panel;
    const { functions, files } = recordings[state.recording];
    if (state.picked >= functions.length) state.picked = -1;
    if (state.marker && state.marker[0] >= files.length) state.marker = null;
    state.view = fitView(first.view[1], state.view);
    return state;
}
