/* Reads the page's recordings, builds its parts, and redraws them when the state changes. */
import { element, fill } from './base/dom.js';
import { memo } from './base/memo.js';
import { startCurves } from './curves/page.js';
import { createHeader } from './frame/header.js';
import { followHistory } from './frame/history.js';
import { followKeys } from './frame/keys.js';
import { createSelection } from './frame/selection.js';
import { createSplitter } from './frame/splitter.js';
import { applyTheme, prefersDark } from './frame/theme.js';
import { tell } from './frame/toast.js';
import { startTrace } from './memory/page.js';
import { readAddress, writeAddress } from './model/address.js';
import { readRecordings } from './model/recording.js';
import { initialState } from './model/state.js';
import { unpack } from './model/unpack.js';
import { createPanels } from './panels/panels.js';
import { createSource } from './panels/source.js';
import { createEditor } from './timeline/editor.js';
import { createTimeline } from './timeline/timeline.js';

/** @import { Recording } from './model/recording.js' */
/** @import { App, State } from './model/state.js' */

/** What Back and Forward step through. @type {(keyof State)[]} */
const STEPS = [
    'recording',
    'cost',
    'range',
    'owner',
    'phase',
    'picked',
    'marker',
    'zoom',
    'preset',
    'layout',
];

/** @param {App} app */
function buildPage(app) {
    const parts = [
        createHeader,
        createEditor,
        createSelection,
        createTimeline,
        createPanels,
        createSource,
    ].map((create) => create(app));
    const [header, editor, selection, timeline, panels, source] = parts.map(({ node }) => node);
    const redraw = () => app.update({});
    const lower = element(
        'div',
        'lower',
        panels,
        createSplitter(panels, 'width', redraw),
        source,
        editor,
    );
    const main = element('main', {}, timeline, createSplitter(timeline, 'height', redraw), lower);
    fill(document.body, header, main, selection);
    return parts;
}

/** @param {Recording[]} recordings */
function start(recordings) {
    const state = initialState(recordings);
    let frame = 0;
    const inCost = memo((/** @type {string} */ cost) =>
        recordings.map((each) => each.inCost(cost)),
    );
    /** @type {App} */
    const app = { recordings, duration: state.view[1], state, update };
    const parts = buildPage(app);

    function render() {
        frame = 0;
        applyTheme(app.state.theme);
        for (const part of parts) part.render();
    }

    /** @param {State} next */
    function show(next) {
        Object.assign(app, { state: next, recordings: inCost(next.cost) });
        frame ||= requestAnimationFrame(render);
    }

    const remember = followHistory(
        STEPS,
        (/** @type {State} */ each) => writeAddress(recordings, each),
        () => show(readAddress(recordings, location.hash, tell)),
    );

    /** @type {App['update']} */
    function update(changes) {
        const before = app.state;
        show({ ...before, ...changes });
        remember(before, app.state);
    }

    document.title = `${recordings.map(({ name }) => name).join(' and ')} – sect`;
    app.state = readAddress(recordings, location.hash, tell);
    app.recordings = inCost(app.state.cost);
    addEventListener('resize', () => update({}));
    prefersDark.onchange = () => update({});
    followKeys(app);
    render();
    requestAnimationFrame(() => setTimeout(() => performance.mark('first draw')));
}

applyTheme('');
const texts = [...document.querySelectorAll('script.recording')].map((node) => node.textContent);
const trace = document.querySelector('script.trace')?.textContent;
const curves = document.querySelector('script.curves')?.textContent;
if (trace) unpack(trace).then(({ head }) => startTrace(head), refuse);
else if (curves) unpack(curves).then(({ head }) => startCurves(head), refuse);
else readRecordings(texts).then(start, refuse);

/** @param {Error} error */
function refuse(error) {
    const message = `This page cannot be read (${error.message}). Write it again with sect view, or use a newer browser.`;
    fill(document.body, element('p', { className: 'empty', role: 'alert' }, message));
}
