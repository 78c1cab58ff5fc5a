/* The panels under the timeline. To add one, write its `create` and give it a row here. */
import { checkbox, element, field, fill } from '../base/dom.js';
import { memo, oncePer } from '../base/memo.js';
import { createData } from '../data/panel.js';
import { hideTip } from '../frame/tooltip.js';
import { partnerOf } from '../model/costs.js';
import { hasCost } from '../model/recording.js';
import { createFlame, zoomToMatch } from './flame.js';
import { createFunctions } from './functions.js';
import { createHeap } from './heap.js';
import { createPaths } from './paths.js';
import { createPhases } from './phases.js';
import { createRanks } from './ranks.js';
import { createScatter } from './scatter.js';
import { createWaits } from './waits.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part } from '../model/state.js' */

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {(app: App) => Part} create Called when it is first shown.
 * @property {('search' | 'hide' | 'inverted' | 'compare')[]} uses The shared controls that it heeds.
 * @property {(recordings: Recording[]) => boolean} [suits] Whether a page has it; without this, all do.
 */

/** @type {Record<string, Panel>} */
export const PANELS = {
    flame: { title: 'Flame graph', create: createFlame, uses: ['search', 'inverted', 'compare'] },
    functions: { title: 'Functions', create: createFunctions, uses: ['search', 'compare'] },
    phases: { title: 'Phases', create: createPhases, uses: ['compare'] },
    scatter: { title: 'Scatter plot', create: createScatter, uses: [] },
    paths: { title: 'Paths', create: createPaths, uses: [] },
    data: {
        title: 'Data',
        create: createData,
        uses: [],
        suits: (all) => all.some(({ data }) => data),
    },
    ranks: {
        title: 'Ranks',
        create: createRanks,
        uses: [],
        suits: (all) => all.some(({ ranks }) => ranks.length > 1),
    },
    waits: {
        title: 'Waits',
        create: createWaits,
        uses: [],
        suits: (all) => all.every((each) => hasCost(each, 'wait')),
    },
    heap: {
        title: 'Heap',
        create: createHeap,
        uses: ['hide'],
        suits: (all) => all.every((each) => hasCost(each, 'live')),
    },
};

/** @param {Recording[]} recordings */
export function offeredPanels(recordings) {
    return Object.keys(PANELS).filter((panel) => PANELS[panel].suits?.(recordings) ?? true);
}

/** @param {App} app @returns {Part} */
export function createPanels(app) {
    const tabs = offeredPanels(app.recordings).map((panel) =>
        element(
            'button',
            { role: 'tab', value: panel, onclick: () => app.update({ panel }) },
            PANELS[panel].title,
        ),
    );
    const search = field('Search', '', (text) => app.update({ search: text }));
    Object.assign(search, { type: 'search', placeholder: 'Search functions  /' });
    search.onkeydown = ({ key }) => {
        if (key === 'Escape') app.update({ search: '' });
        else if (key === 'Enter' && app.state.panel === 'flame') zoomToMatch(app);
    };
    const inverted = checkbox('Invert', (on) => app.update({ inverted: on, zoom: [] }));
    const compare = checkbox('Compare', (on) => app.update({ compare: on }));
    const collapse = checkbox('Collapse recursion', (on) => app.update({ collapse: on, zoom: [] }));
    const own = checkbox('Own code', (on) => app.update({ own: on, zoom: [] }));
    own.node.title = 'Charge the time in libraries to the lines that call them (O)';
    const hide = element('input', {
        ariaLabel: 'Hide',
        placeholder: 'Hide functions',
        spellcheck: false,
    });
    hide.title = 'Their callers get the time. Names, files or modules, with | between; then Enter';
    hide.onchange = () => app.update({ hide: hide.value, zoom: [] });
    const tabList = element('div', { className: 'tabs', role: 'tablist' }, ...tabs);
    const bar = element('div', 'bar', tabList, element('span', 'spacer'), compare.node, own.node);
    const tools = element(
        'div',
        'bar plain options',
        inverted.node,
        collapse.node,
        element('span', 'spacer'),
        hide,
        search,
    );
    const body = element('div', { className: 'body', role: 'tabpanel' });

    const partOf = oncePer((/** @type {Panel} */ panel) => panel.create(app));
    const open = memo((/** @type {string} */ key) => {
        const { uses } = PANELS[key];
        for (const tab of tabs) tab.ariaSelected = String(tab.value === key);
        search.hidden = !uses.includes('search');
        tools.hidden = search.hidden && !uses.includes('hide');
        inverted.node.hidden = collapse.node.hidden = !uses.includes('inverted');
        hideTip();
        fill(body, partOf(PANELS[key]).node);
    });
    const showHidden = memo((/** @type {string} */ pattern) => (hide.value = pattern));
    function render() {
        const { state } = app;
        open(state.panel);
        if (search.value !== state.search) search.value = state.search;
        showHidden(state.hide);
        inverted.box.checked = state.inverted;
        collapse.box.checked = state.collapse;
        own.box.checked = state.own;
        compare.node.hidden =
            !PANELS[state.panel].uses.includes('compare') || !partnerOf(app.recordings, state);
        compare.box.checked = state.compare;
        partOf(PANELS[state.panel]).render();
    }
    return { node: element('section', 'panels', bar, tools, body), render };
}
