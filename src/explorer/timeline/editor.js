/* Edits one strip, with a row for each layer. Every change shows at once. */
import { COLOURS, nthColour } from '../base/canvas.js';
import { button, element, field, fill, iconButton, menu } from '../base/dom.js';
import { formatBytes } from '../base/format.js';
import { clamp } from '../base/numbers.js';
import { tell } from '../frame/toast.js';
import { LAYER_KINDS } from '../layers/kinds.js';
import { quoteName } from '../model/expression.js';
import { HIGHEST_STRIP, LOWEST_STRIP, makeLayer, MAX_LAYERS, moved } from '../model/layout.js';
import { formatterFor, namesOf, problemWith } from '../model/metrics.js';
import { ownersOf, ownerTitle } from '../model/owners.js';
import { stripsOf } from '../model/presets.js';
import { changeStrip } from './strip.js';

/** @import { Layer } from '../model/layout.js' */
/** @import { App, Part } from '../model/state.js' */

/**
 * @typedef {object} Setting
 * @property {keyof Layer} key
 * @property {string} title
 * @property {boolean} [always] Every kind of layer has it.
 * @property {string} [hint] For a setting that is typed.
 * @property {(layer: Layer, app: App) => [string, string][]} [options] For one that is chosen.
 * @property {(text: string, layer: Layer) => unknown} [read] Gives NaN for what is no number.
 */

/** A number as an axis labels it: 100M, or 1.5 GiB. Bytes count in 1,024s. @param {string} text @param {Layer} layer */
function readBound(text, layer) {
    if (!text.trim()) return null;
    const [, digits, prefix, binary] =
        /^(.*?\d\.?)\s*(?:([kKMGT])(i)?)?B?$/.exec(text.trim()) ?? [];
    const base = binary || formatterFor(layer.value) === formatBytes ? 1024 : 1000;
    const value = Number(digits) * base ** (prefix ? 'KMGT'.indexOf(prefix.toUpperCase()) + 1 : 0);
    return Number.isFinite(value) ? value : NaN;
}

/** @param {Layer} layer @param {App} app @returns {[string, string][]} */
function ownerOptions(layer, { recordings }) {
    const recording = recordings[layer.recording] ?? recordings[0];
    return [...new Set([...ownersOf(recording), layer.owner])].map((owner) => [
        owner,
        ownerTitle(recording, owner),
    ]);
}

/** @type {Setting[]} */
const SETTINGS = [
    {
        key: 'kind',
        title: 'Kind',
        always: true,
        options: () => Object.entries(LAYER_KINDS).map(([key, { title }]) => [key, title]),
    },
    {
        key: 'recording',
        title: 'Recording',
        always: true,
        options: (_, app) => app.recordings.map(({ name }, i) => [String(i), name]),
        read: Number,
    },
    { key: 'owner', title: 'Threads', options: ownerOptions },
    { key: 'value', title: 'Value', hint: 'cpu/wall' },
    { key: 'filter', title: 'Filter', always: true, hint: 'faults > 0 and phase == load' },
    { key: 'colour', title: 'Colour', options: () => COLOURS.map((name) => [name, name]) },
    { key: 'axis', title: 'Axis', hint: 'its own' },
    { key: 'min', title: 'Min', hint: 'auto', read: readBound },
    { key: 'max', title: 'Max', hint: 'auto', read: readBound },
];

/** @param {Setting} setting @param {Layer} layer @param {App} app @param {(text: string) => void} set */
function control({ key, title, always, hint, options }, layer, app, set) {
    if (!always && !LAYER_KINDS[layer.kind].uses.includes(key)) return null;
    const value = String(layer[key] ?? '');
    if (options) return menu(title, options(layer, app), value, set);
    return Object.assign(field(title, value, set), { placeholder: hint });
}

/** @param {Layer} layer @param {App} app */
function problemOf(layer, { recordings }) {
    if (layer.max !== null && layer.max <= (layer.min ?? -Infinity)) return 'Max must be above Min';
    const recording = recordings[layer.recording];
    const hasValue = LAYER_KINDS[layer.kind].uses.includes('value');
    return (recording && problemWith(recording, hasValue ? layer : { ...layer, value: '1' })) ?? '';
}

/** Gives a function that focuses the same control again, once a form is rebuilt. @param {HTMLElement} form */
function holdFocus(form) {
    const focused = document.activeElement;
    const nameOf = (/** @type {Element} */ node) => node.ariaLabel ?? node.textContent;
    const alike = () =>
        [
            .../** @type {NodeListOf<HTMLElement>} */ (
                form.querySelectorAll('input, select, button')
            ),
        ].filter((node) => focused && nameOf(node) === nameOf(focused));
    const index = alike().findIndex((node) => node === focused);
    return () => alike()[index]?.focus();
}

/** @param {App} app @returns {Part} */
export function createEditor(app) {
    const node = element('section', { className: 'editor', ariaLabel: 'Strip editor' });
    const current = () => stripsOf(app.recordings, app.state)[app.state.editing];
    /* Typing must not rebuild the form, which would lose the caret. */
    let typed = /** @type {object | undefined} */ (undefined);
    /** @param {Parameters<typeof changeStrip>[2]} changes */
    function change(changes, isTyped = false) {
        changeStrip(app, app.state.editing, changes);
        if (isTyped) typed = current();
    }

    /** @param {Layer} layer @param {number} index */
    function layerRows(layer, index) {
        const problem = element(
            'td',
            { className: 'problem', colSpan: SETTINGS.length },
            problemOf(layer, app),
        );
        const cells = SETTINGS.map((setting) => {
            const input = control(setting, layer, app, (text) => {
                const { layers } = current();
                const value = setting.read ? setting.read(text, layers[index]) : text;
                if (Number.isNaN(value)) {
                    problem.textContent = `${setting.title} is not a number: write it as 0.5, 1e6 or 100M`;
                    return;
                }
                const changed = { ...layers[index], [setting.key]: value };
                problem.textContent = problemOf(changed, app);
                change(
                    { layers: layers.with(index, changed) },
                    !setting.always || !setting.options,
                );
            });
            return element('td', setting.key, input);
        });
        const move = (/** @type {number} */ to) =>
            change({ layers: moved(current().layers, index, to) });
        const actions = element(
            'td',
            'actions',
            iconButton('up', 'Move this layer up', () => move(index - 1)),
            iconButton('down', 'Move this layer down', () => move(index + 1)),
            iconButton('remove', 'Remove this layer', () =>
                change({ layers: current().layers.toSpliced(index, 1) }),
            ),
        );
        return [element('tr', 'layer', ...cells, actions), element('tr', {}, problem)];
    }

    function addLayer() {
        const { layers } = current();
        const { recording, owner } = layers.at(-1) ?? app.state;
        const layer = makeLayer({ recording, owner, colour: nthColour(layers.length) });
        if (layers.length < MAX_LAYERS) change({ layers: [...layers, layer] });
        else tell(`A strip holds ${MAX_LAYERS} layers: add another strip.`);
    }

    function heading() {
        const { name, height } = current();
        const resize = (/** @type {string} */ text) =>
            change(
                { height: clamp(Math.round(Number(text)) || 0, LOWEST_STRIP, HIGHEST_STRIP) },
                true,
            );
        return element(
            'div',
            'bar',
            element(
                'label',
                {},
                'Strip',
                field('Name', name, (text) => change({ name: text }, true)),
            ),
            element('label', 'height', 'Height', field('Height', String(height), resize)),
            button('Add layer', addLayer),
            element('span', 'spacer'),
            Object.assign(
                button('Done', () => app.update({ editing: -1 })),
                { className: 'primary' },
            ),
        );
    }

    function render() {
        const strip = current();
        node.hidden = !strip;
        if (!strip || strip === typed) return;
        typed = strip;
        const titles = element('tr', {}, ...SETTINGS.map(({ title }) => element('th', {}, title)));
        const recording = app.recordings[strip.layers[0]?.recording] ?? app.recordings[0];
        const help = element(
            'div',
            'help',
            element(
                'p',
                {},
                'Values and filters are expressions, as in sect timeline, over: ',
                element('code', {}, namesOf(recording).map(quoteName).join('  ')),
            ),
            element(
                'p',
                {},
                'Layers that name the same axis share a scale, in any strip. Later layers are drawn on top.',
            ),
        );
        const refocus = holdFocus(node);
        fill(
            node,
            heading(),
            element(
                'div',
                'layers',
                element('table', {}, titles, ...strip.layers.flatMap(layerRows)),
                help,
            ),
        );
        refocus();
    }
    return { node, render };
}
