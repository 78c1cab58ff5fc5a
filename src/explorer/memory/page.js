/* The page of a trace. To add a panel, write its `create` and give it a row here. */
import { element, fill, iconButton } from '../base/dom.js';
import { formatBytes, formatCount, formatWhole, shellWord, shortPaths } from '../base/format.js';
import { followHistory } from '../frame/history.js';
import { numberCell } from '../frame/list.js';
import { createSplitter } from '../frame/splitter.js';
import { applyTheme, otherTheme, prefersDark } from '../frame/theme.js';
import { createTraceLanes, createTracePaths } from '../paths/trace.js';
import { createCurves } from './curves.js';
import { createSets } from './sets.js';
import { createStruct } from './struct.js';
import { createTime } from './time.js';
import { createVariables } from './variables.js';

/** @import { Part } from '../model/state.js' */
/** @import { Trace, TraceApp, TraceState } from './model.js' */

/** @type {Map<string, {title: string, create: (app: TraceApp) => Part}>} */
const PANELS = new Map([
    ['sets', { title: 'Cache sets', create: createSets }],
    ['curves', { title: 'Miss ratio by cache size', create: createCurves }],
    ['layout', { title: 'Struct layout', create: createStruct }],
    ['paths', { title: 'Paths', create: createTracePaths }],
]);

/** @param {Trace} trace @returns {TraceState} */
function readAddress({ variables, hot }) {
    const fields = new URLSearchParams(location.hash.slice(1));
    const [variable, panel, heat, theme] = ['variable', 'panel', 'heat', 'theme'].map(
        (key) => fields.get(key) ?? '',
    );
    return {
        variable: variables.findIndex((_, i) => String(i) === variable),
        path: hot.paths.findIndex((_, i) => String(i) === fields.get('path')),
        panel: PANELS.has(panel) ? panel : 'sets',
        heat,
        theme: ['light', 'dark'].includes(theme) ? theme : '',
    };
}

/** @param {TraceState} state */
function writeAddress(state) {
    const set = Object.entries(state).filter(([, value]) => value !== '' && value !== -1);
    return `#${new URLSearchParams(set.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {Trace['slices']} slices */
function countInstructions(slices) {
    return slices.reduce((sum, slice) => sum + slice.instructions, 0);
}

/** @param {Trace} trace */
function partialNotice({ slices, skipped_instructions: skipped }) {
    const kept = countInstructions(slices);
    const counts = `${formatWhole(kept)} of its ${formatWhole(kept + skipped)} instructions`;
    return skipped ? [`this is a part of the run: it was traced for ${counts}`] : [];
}

/** @param {TraceApp} app */
function headerNode({ trace, update }) {
    const { command, caches } = trace;
    const shapes = Object.entries({ D1: caches.d1, LL: caches.ll }).map(
        ([level, { size, ways, line }]) =>
            `${level} ${formatBytes(size)}, ${formatCount(ways, 'way')}, lines of ${line} B`,
    );
    const about = element(
        'div',
        'about',
        element('h1', { title: command }, command),
        element('span', 'facts', [...shapes, caches.policy].join(' · ')),
    );
    const bar = element(
        'div',
        'bar',
        element('span', 'brand', 'sect'),
        about,
        iconButton('theme', 'Light or dark (T)', () => update({ theme: otherTheme() })),
    );
    const lines = [...partialNotice(trace), ...trace.warnings].map((line) =>
        element('li', {}, line),
    );
    return element(
        'header',
        {},
        bar,
        lines.length > 0 && element('div', 'warnings', element('ul', {}, ...lines)),
    );
}

/** @param {Trace} trace */
function footerNode({ trace, totals, slices, caches }) {
    const figure = (/** @type {string} */ key, /** @type {number} */ value) =>
        numberCell(`total ${key}`, value, formatWhole(value));
    const shapes = Object.entries({ i1: caches.i1, d1: caches.d1, ll: caches.ll }).map(
        ([level, { size, ways, line }]) =>
            `--${level} ${size % 1024 ? size : `${size / 1024}K`},${ways},${line}`,
    );
    const command = ['sect-mem report', shellWord(trace), ...shapes, '--policy', caches.policy];
    return element(
        'footer',
        {},
        element(
            'span',
            'totals',
            'Counted: ',
            figure('instructions', countInstructions(slices)),
            ' instructions, ',
            figure('accesses', totals.accesses),
            ' accesses. Simulated: ',
            figure('d1', totals.d1),
            ' D1 misses, ',
            figure('ll', totals.ll),
            ' LL.',
        ),
        element('span', 'spacer'),
        element('code', { title: 'The same, in a terminal' }, command.join(' ')),
    );
}

/** @param {TraceApp} app @returns {Part} */
function createPanels(app) {
    const panels = [...PANELS].map(([panel, { title, create }]) => ({
        tab: element(
            'button',
            { role: 'tab', value: panel, onclick: () => app.update({ panel }) },
            title,
        ),
        part: create(app),
    }));
    const tabs = element(
        'div',
        { className: 'tabs', role: 'tablist' },
        ...panels.map(({ tab }) => tab),
    );
    const body = element(
        'div',
        { className: 'body', role: 'tabpanel' },
        ...panels.map(({ part }) => part.node),
    );
    function render() {
        for (const { tab, part } of panels) {
            part.node.hidden = tab.value !== app.state.panel;
            tab.ariaSelected = String(!part.node.hidden);
        }
        panels.find(({ part }) => !part.node.hidden)?.part.render();
    }
    return { node: element('section', 'column', element('div', 'bar', tabs), body), render };
}

/** @param {Trace} trace */
export function startTrace(trace) {
    /** @type {TraceApp} */
    const app = { trace, state: readAddress(trace), update };
    const parts = [createTime, createTraceLanes, createVariables, createPanels].map((create) =>
        create(app),
    );
    const [time, lanes, variables, panels] = parts.map(({ node }) => node);

    function render() {
        applyTheme(app.state.theme);
        for (const part of parts) part.render();
    }

    const remember = followHistory(['variable', 'path'], writeAddress, () => {
        app.state = readAddress(trace);
        render();
    });

    /** @type {TraceApp['update']} */
    function update(changes) {
        const before = app.state;
        app.state = { ...before, ...changes };
        remember(before, app.state);
        render();
    }

    const lower = element(
        'div',
        'lower',
        variables,
        createSplitter(variables, 'width', render),
        panels,
    );
    const main = element(
        'main',
        'memory',
        time,
        createSplitter(time, 'height', render),
        lanes,
        lower,
    );
    fill(document.body, headerNode(app), main, footerNode(trace));
    document.title = `${shortPaths([trace.trace])} – sect`;
    addEventListener('resize', render);
    addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
        if (key === 'Escape') update({ variable: -1 });
        else if (key.toLowerCase() === 't' && !ctrlKey && !metaKey && !altKey)
            update({ theme: otherTheme() });
    });
    prefersDark.onchange = render;
    render();
}
