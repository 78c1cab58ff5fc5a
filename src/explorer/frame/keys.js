/* The keyboard, and the help that follows from its table. */
import { button, element } from '../base/dom.js';
import { offeredCosts } from '../model/recording.js';
import { choosingCost, panBy, show, showSelection, zoomBy } from '../model/state.js';
import { offeredPanels } from '../panels/panels.js';
import { otherTheme } from './theme.js';

/** @import { App } from '../model/state.js' */

/** @param {App} app */
export function switchTheme(app) {
    app.update({ theme: otherTheme() });
}

/** Undoes one thing at a time, the narrowest first. @param {App} app */
function back({ state, update }) {
    if (state.editing >= 0) update({ editing: -1 });
    else if (state.search) update({ search: '' });
    else if (state.zoom.length) update({ zoom: [] });
    else if (state.picked >= 0) update({ picked: -1 });
    else update({ range: null, phase: '', owner: '', marker: null });
}

/** @param {App} app */
function selectView({ state, update }) {
    update({ range: [Math.floor(state.view[0]), Math.ceil(state.view[1])] });
}

/** @param {App} app */
function nextCost({ recordings, state, update }) {
    const names = offeredCosts(recordings).map(({ name }) => name);
    update(choosingCost(names[(names.indexOf(state.cost) + 1) % names.length]));
}

/** @param {string[]} panels @returns {[keys: string[], meaning: string, action: (app: App, key: string) => void][]} */
const keysFor = (panels) => [
    [['w', '+', '='], 'Zoom in', (app) => zoomBy(app, 2 / 3)],
    [['s', '-'], 'Zoom out', (app) => zoomBy(app, 3 / 2)],
    [['a', 'ArrowLeft'], 'Move left', (app) => panBy(app, -0.15)],
    [['d', 'ArrowRight'], 'Move right', (app) => panBy(app, 0.15)],
    [['0'], 'Show the whole run', (app) => show(app, [0, app.duration])],
    [['z'], 'Zoom to the selected range', showSelection],
    [['v'], 'Select the range in view', selectView],
    [
        panels.map((_, i) => String(i + 1)),
        'Choose a panel',
        (app, key) => app.update({ panel: panels[Number(key) - 1] }),
    ],
    [
        ['/'],
        'Search for functions; Enter zooms to the costliest',
        () => /** @type {HTMLElement} */ (document.querySelector('[type=search]')).focus(),
    ],
    [
        ['i'],
        'Invert the flame graph',
        (app) => app.update({ inverted: !app.state.inverted, zoom: [] }),
    ],
    [['c'], 'The next cost', nextCost],
    [['o'], 'Own code, or all', (app) => app.update({ own: !app.state.own, zoom: [] })],
    [['t'], 'Light or dark', switchTheme],
    [['Escape'], 'Clear the search, the zoom, then the selection', back],
    [['?'], 'This help', showHelp],
];

const GESTURES = [
    ['Drag', 'Select a range of time, or move one of its ends'],
    ['Wheel', 'Zoom; over the labels, scroll'],
    ['Shift + drag', 'Move the view; so does dragging the ruler'],
    ['Click', 'Select a phase, a thread’s name or a function'],
    ['Double click', 'Zoom to a range, a phase or a box of the flame graph'],
    ['Back, Forward', 'Undo and redo a selection, or a change of the strips'],
];

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowLeft: '←', ArrowRight: '→', Escape: 'Esc' };

/** @param {App} app */
export function showHelp({ recordings }) {
    const terms = [
        ...GESTURES.map(([gesture, meaning]) => [
            element('dt', {}, gesture),
            element('dd', {}, meaning),
        ]),
        ...keysFor(offeredPanels(recordings)).map(([keys, meaning]) => [
            element(
                'dt',
                {},
                ...keys.map((key) => element('kbd', {}, KEY_NAMES[key] ?? key.toUpperCase())),
            ),
            element('dd', {}, meaning),
        ]),
    ];
    const dialog = element(
        'dialog',
        { onclose: () => dialog.remove() },
        element('h2', {}, 'Mouse and keys'),
        element('dl', {}, ...terms.flat()),
    );
    dialog.append(button('Close', () => dialog.close()));
    document.body.append(dialog);
    dialog.showModal();
}

/** @param {App} app */
export function followKeys(app) {
    const table = keysFor(offeredPanels(app.recordings));
    addEventListener('keydown', (event) => {
        const target = /** @type {HTMLElement} */ (event.target);
        if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog'))
            return;
        if (target.matches('select, input:not([type=checkbox])')) {
            if (event.key === 'Escape') target.blur();
            return;
        }
        const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
        const action = table.find(([keys]) => keys.includes(key))?.[2];
        if (!action) return;
        event.preventDefault();
        action(app, key);
    });
}
