/* The top of the page: what was recorded, its warnings, and the layout's controls. */
import { button, element, fill, iconButton, menu } from '../base/dom.js';
import { formatCount, formatDuration } from '../base/format.js';
import { memo } from '../base/memo.js';
import { fitLanes, withThreadNames } from '../model/lanes.js';
import { makeLayer, MAX_STRIPS, parseLayout, printLayout } from '../model/layout.js';
import { laneWarnings, PRESETS, stripsOf } from '../model/presets.js';
import { offeredCosts } from '../model/recording.js';
import { choosing, choosingCost } from '../model/state.js';
import { recordingBadge, replaceStrips } from '../timeline/strip.js';
import { showHelp, switchTheme } from './keys.js';
import { tell } from './toast.js';

/** @import { Strip } from '../model/layout.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part } from '../model/state.js' */

const MAX_LAYOUT_BYTES = 4 << 20;

/** @param {Recording} recording */
function facts({ duration, ranks, processes, threads, event, source }) {
    const hosts = new Set(ranks.map(({ host }) => host)).size;
    /* A process and its main thread are listed again for each program that they exec. */
    const execs = processes.filter(({ continued }) => continued).length;
    const many =
        ranks.length > 1
            ? [`${formatCount(ranks.length, 'rank')} on ${formatCount(hosts, 'host')}`]
            : processes.length - execs > 1
              ? [formatCount(processes.length - execs, 'process')]
              : [];
    return [
        formatDuration(duration),
        ...many,
        formatCount(Math.max(threads.length - execs, 1), 'thread'),
        `${event} by ${source}`,
    ].join(' · ');
}

/** @param {App} app @param {number} chosen */
function subject(app, chosen) {
    const { recordings } = app;
    const { command } = recordings[chosen];
    const switches = recordings.map(({ name, path }, i) =>
        element(
            'button',
            {
                ariaPressed: String(i === chosen),
                title: path,
                onclick: () => app.update(choosing(app.state, i)),
            },
            recordingBadge(i),
            element('span', {}, name),
        ),
    );
    return [
        recordings.length > 1 && element('div', 'switch', ...switches),
        element('h1', { title: command }, command),
        element('span', 'facts', facts(recordings[chosen])),
    ];
}

/** @param {App} app */
function addStrip(app) {
    const strips = stripsOf(app.recordings, app.state);
    if (strips.length >= MAX_STRIPS)
        return tell(`A layout holds ${MAX_STRIPS} strips: remove one first.`);
    const { recording, owner } = app.state;
    const strip = { name: 'New strip', height: 64, layers: [makeLayer({ recording, owner })] };
    app.update({ layout: [strip, ...strips], editing: 0 });
}

/** @param {App} app */
function saveLayout(app) {
    const strips = withThreadNames(app.recordings, stripsOf(app.recordings, app.state));
    const text = `${printLayout(strips, 2)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
    element('a', { href, download: 'sect-layout.json' }).click();
    URL.revokeObjectURL(href);
}

/** Says which lanes the layout and this page do not share. @param {App} app @param {Strip[]} loaded */
function useLayout(app, loaded) {
    const { strips, renamed, dropped, missing } = fitLanes(app.recordings, loaded);
    app.update({ layout: strips, editing: -1 });
    const lines = [
        renamed && `Renamed ${formatCount(renamed, 'lane')} after the threads here.`,
        dropped && `Left out ${formatCount(dropped, 'lane')} of threads that are not here.`,
        missing.length && `The layout lacks ${formatCount(missing.length, 'lane')} of this page.`,
    ].filter(Boolean);
    const action = () =>
        app.update({
            layout: [...stripsOf(app.recordings, app.state), ...missing].slice(0, MAX_STRIPS),
        });
    if (lines.length) tell(lines.join(' '), missing.length ? { title: 'Add', action } : undefined);
}

/** @param {App} app @param {string} preset */
function usePreset(app, preset) {
    if (app.state.layout)
        replaceStrips(app, { preset, layout: null }, 'Your strips were replaced.');
    else app.update({ preset, editing: -1 });
}

/** @param {App} app @param {File} file */
async function loadLayout(app, file) {
    try {
        if (file.size > MAX_LAYOUT_BYTES) throw new Error('it is larger than 4 MiB');
        useLayout(app, parseLayout(await file.text()));
    } catch (error) {
        const { message } = /** @type {Error} */ (error);
        tell(`Cannot load ${file.name}: ${message}. Choose a file that Save wrote.`);
    }
}

/** @param {App} app */
function layoutControls(app) {
    const chooser = element('input', { type: 'file', accept: '.json', hidden: true });
    chooser.onchange = async () => {
        if (chooser.files?.length) await loadLayout(app, chooser.files[0]);
        chooser.value = '';
    };
    return element(
        'div',
        'group',
        button('Add strip', () => addStrip(app), 'Plot a metric of your own'),
        button('Save', () => saveLayout(app), 'Save the layout to a file'),
        button('Load', () => chooser.click(), 'Load a layout from a file'),
        button('Reset', () => usePreset(app, app.state.preset), 'Go back to the first layout'),
        chooser,
    );
}

/** Warnings are in sight, and hints fold away. @param {Recording[]} recordings */
function notices(recordings) {
    /** @param {(recording: Recording) => string[]} linesOf */
    const gather = (linesOf) =>
        recordings.flatMap((each) =>
            linesOf(each).map((line) => (recordings.length > 1 ? `${each.name}: ${line}` : line)),
        );
    const warnings = gather((each) => [...each.warnings, ...laneWarnings(each)]);
    const hints = gather((each) => each.hints);
    const list = (/** @type {string[]} */ lines) =>
        element('ul', {}, ...lines.map((line) => element('li', {}, line)));
    const summary = element('summary', {}, formatCount(hints.length, 'hint'));
    return {
        warnings: warnings.length > 0 && element('div', 'warnings', list(warnings)),
        hints: hints.length > 0 && element('details', 'hints', summary, list(hints)),
    };
}

/** @param {App} app @returns {Part} */
export function createHeader(app) {
    const about = element('div', 'about');
    const { warnings, hints } = notices(app.recordings);
    const presets = menu(
        'Arrangement',
        Object.entries(PRESETS).map(([key, { title }]) => [key, title]),
        app.state.preset,
        (preset) => usePreset(app, preset),
    );
    const costs = menu(
        'Cost',
        offeredCosts(app.recordings).map(({ name }) => [name, name]),
        app.state.cost,
        (cost) => app.update(choosingCost(cost)),
    );
    costs.title = 'What the panels add up, as --cost chooses it (C)';
    const bar = element(
        'div',
        'bar',
        element('span', 'brand', 'sect'),
        about,
        hints,
        costs.length > 1 && element('label', 'check', 'Cost', costs),
        app.recordings.length > 1 && presets,
        layoutControls(app),
        iconButton('theme', 'Light or dark (T)', () => switchTheme(app)),
        iconButton('help', 'Mouse and keys (?)', () => showHelp(app)),
    );
    const describe = memo((/** @type {number} */ chosen) => fill(about, ...subject(app, chosen)));
    return {
        node: element('header', {}, bar, warnings),
        render() {
            costs.value = app.state.cost;
            presets.value = app.state.preset;
            describe(app.state.recording);
        },
    };
}
