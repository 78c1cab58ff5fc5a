/* What the timeline shows: strips of layers. It is plain data, in files and in the URL alike. */
import { COLOURS } from '../base/canvas.js';
import { LAYER_KINDS } from '../layers/kinds.js';
import { OWNER_PATTERN } from './owners.js';

/**
 * @typedef {typeof NEW_LAYER} Layer
 *
 * @typedef {object} Strip
 * @property {string} name
 * @property {number} height
 * @property {Layer[]} layers
 * @property {string} [thread] In a file, the name of a lane's thread, where the strip has another.
 */

const FORMAT = 'sect-layout';
const VERSION = 1;
/* Above what any preset makes. They keep a bad layout file from hanging the page. */
export const MAX_STRIPS = 4000;
export const MAX_LAYERS = 100;
export const LOWEST_STRIP = 20;
export const HIGHEST_STRIP = 600;

const NEW_LAYER = {
    kind: 'line',
    recording: 0,
    owner: '',
    value: 'cpu/wall',
    filter: '',
    colour: 'blue',
    /** Layers with the same axis name share a scale, in any strip. */
    axis: '',
    min: /** @type {number | null} */ (null),
    max: /** @type {number | null} */ (null),
};

/** @param {Partial<Layer>} settings @returns {Layer} */
export function makeLayer(settings) {
    return { ...NEW_LAYER, ...settings };
}

/** The layer of samples that makes a strip the lane of some threads, if it is one. @param {Strip} strip */
export function laneOf({ layers: [first] }) {
    return first?.kind === 'samples' ? first : undefined;
}

/** @typedef {[test: (value: any) => boolean, expected: string]} Rule */

/** @param {string[]} names @returns {Rule} */
const oneOf = (names) => [(value) => names.includes(value), `one of ${names.join(', ')}`];
/** @type {Rule} */
const TEXT = [(value) => typeof value === 'string', 'text'];
/** @type {Rule} */
const BOUND = [(value) => value === null || Number.isFinite(value), 'a number'];
/** @param {number} most @returns {Rule} */
const listOf = (most) => [
    (value) => Array.isArray(value) && value.length <= most,
    `a list of at most ${most}`,
];

/** @type {Record<keyof Layer, Rule>} */
const LAYER_RULES = {
    kind: oneOf(Object.keys(LAYER_KINDS)),
    recording: [(value) => Number.isInteger(value) && value >= 0, 'a number from 0'],
    owner: [
        (value) => typeof value === 'string' && OWNER_PATTERN.test(value),
        'empty, or like thread#0, thread:NAME, process#0, process:NAME or rank:0',
    ],
    value: TEXT,
    filter: TEXT,
    colour: oneOf(COLOURS),
    axis: TEXT,
    min: BOUND,
    max: BOUND,
};

/** @type {Record<keyof Strip, Rule>} */
const STRIP_RULES = {
    name: TEXT,
    thread: [(value) => value === undefined || typeof value === 'string', 'text'],
    height: [
        (value) => Number.isInteger(value) && value >= LOWEST_STRIP && value <= HIGHEST_STRIP,
        `from ${LOWEST_STRIP} to ${HIGHEST_STRIP}`,
    ],
    layers: listOf(MAX_LAYERS),
};

/**
 * Fields that the rules do not know are dropped, so later layouts still load.
 * @template {object} Shape
 * @param {any} given @param {Shape} defaults @param {Record<string, Rule>} rules @param {string} place
 * @returns {Shape}
 */
function checked(given, defaults, rules, place) {
    if (!given || typeof given !== 'object') throw new Error(`${place} must be an object`);
    const entries = Object.entries(defaults).map(([key, fallback]) => {
        const [test, expected] = rules[key];
        const value = given[key] ?? fallback;
        if (!test(value)) throw new Error(`in ${place}, '${key}' must be ${expected}`);
        return [key, value];
    });
    return Object.fromEntries(entries);
}

/** Throws an Error that says what is wrong. @param {string} text @returns {Strip[]} */
export function parseLayout(text) {
    let file;
    try {
        file = JSON.parse(text.trim());
    } catch (cause) {
        throw new Error(`it is not JSON (${/** @type {Error} */ (cause).message})`, { cause });
    }
    if (file?.format !== FORMAT) throw new Error('it is not a layout of sect’s');
    if (file.version !== VERSION)
        throw new Error(
            `it has version ${JSON.stringify(file.version)}, and this page reads ${VERSION}`,
        );
    const { strips } = checked(file, { strips: [] }, { strips: listOf(MAX_STRIPS) }, 'the layout');
    return strips.map((given, i) => {
        const place = `strip ${i + 1}`;
        const defaults = { name: '', height: 56, layers: [], thread: undefined };
        const { thread, ...strip } = checked(given, defaults, STRIP_RULES, place);
        const layers = strip.layers.map((layer, j) =>
            checked(layer, NEW_LAYER, LAYER_RULES, `layer ${j + 1} of ${place}`),
        );
        return { ...strip, layers, ...(thread === undefined ? {} : { thread }) };
    });
}

/** Settings at their defaults are left out. @param {Strip[]} strips @param {number} [indent] */
export function printLayout(strips, indent) {
    /** @type {Record<string, unknown>} */
    const defaults = { ...NEW_LAYER, kind: undefined };
    const file = { format: FORMAT, version: VERSION, strips };
    return JSON.stringify(
        file,
        (key, value) => (value === defaults[key] ? undefined : value),
        indent,
    );
}

/** @template Item @param {Item[]} list @param {number} from @param {number} to */
export function moved(list, from, to) {
    return list.toSpliced(from, 1).toSpliced(Math.max(to, 0), 0, list[from]);
}
