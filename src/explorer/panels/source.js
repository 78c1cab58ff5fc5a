/* Source with the selection's costs: at a marker, the picked function, or else the hottest line. */
import { element, fill } from '../base/dom.js';
import { shellWord } from '../base/format.js';
import { memo, oncePer } from '../base/memo.js';
import { extent, indices } from '../base/numbers.js';
import { createList, numberCell } from '../frame/list.js';
import { costsOf, describeCall, mainCalls, placeCosts, totalMark } from '../model/costs.js';
import { sumBy } from '../model/tree.js';
import { highlight } from './syntax.js';

/** @import { Costs } from '../model/costs.js' */
/** @import { Line, Recording } from '../model/recording.js' */
/** @import { App, Part } from '../model/state.js' */

/* A longer line is generated code, and would be slow to colour. */ /** @typedef {{self: number, total: number, call?: {name: string, cost: number}}} Sum */

const LONGEST_LINE = 500;

const linesOf = oncePer((/** @type {Recording['files'][number]} */ { text }) =>
    text?.replace(/\r?\n$/, '').split(/\r?\n/),
);

/** 2 for a place whose text can be shown, and 1 for one with just a line. */
const ranksOf = oncePer((/** @type {Recording} */ { places, files }) =>
    Uint8Array.from(
        places.line,
        (line, place) => line && 1 + Number(files[places.file[place]].text !== undefined),
    ),
);

/** For each spot, its innermost place in own code that has a line; or else with text to show; or else its own. */
const standInsOf = oncePer((/** @type {Recording} */ recording) => {
    const { lines, spots, places, functions } = recording;
    const ranks = ranksOf(recording);
    const [own, shown] = [0, 1].map(() => new Uint32Array(lines.key.length));
    for (let node = 1; node < shown.length; node++) {
        const [place, parent] = [lines.key[node], lines.parent[node]];
        own[node] = ranks[place] && functions[places.function[place]].own ? place : own[parent];
        shown[node] = ranks[place] === 2 ? place : shown[parent];
    }
    return spots.line.map((node) => own[node] || shown[node] || lines.key[node]);
});

/** The costliest place of a function or, for -1, of any. Gives 0 if there is none. @param {Costs} costs @param {number} picked */
function hottestPlace(costs, picked) {
    const { recording, bySpot } = costs;
    const { places } = recording;
    if (picked < 0) {
        const weights = sumBy(bySpot, standInsOf(recording), places.line.length).fill(0, 0, 1);
        return weights.indexOf(extent(weights).high);
    }
    const [ranks, { total }] = [ranksOf(recording), placeCosts(costs)];
    let best = 0;
    for (let place = 1; place < total.length; place++) {
        if (places.function[place] !== picked) continue;
        if (!best || (ranks[place] - ranks[best] || total[place] - total[best]) > 0) best = place;
    }
    return best;
}

/** @param {Costs} costs @param {number} file */
function costsByLine(costs, file) {
    const { places, lines, spots } = costs.recording;
    const { self, total } = placeCosts(costs);
    const called = mainCalls(costs, (spot) => {
        const place = lines.key[spots.line[spot]];
        return places.file[place] === file ? places.line[place] : 0;
    });
    /** @type {Map<number, Sum>} */
    const byLine = new Map();
    places.file.forEach((each, place) => {
        if (each !== file || !(self[place] || total[place])) return;
        const sum = byLine.get(places.line[place]) ?? { self: 0, total: 0 };
        byLine.set(places.line[place], {
            self: sum.self + self[place],
            total: sum.total + total[place],
            call: called.get(places.line[place]),
        });
    });
    byLine.delete(0);
    return byLine;
}

/** @param {Costs} costs @param {number} picked @param {Line | null} marker */
function findSubject(costs, picked, marker) {
    const { places, functions } = costs.recording;
    if (marker)
        return {
            file: marker[0],
            line: marker[1],
            title: functions[picked]?.short ?? 'Marker',
            id: picked,
        };
    const place = hottestPlace(costs, picked);
    const id = place ? places.function[place] : picked;
    const title = id < 0 ? 'Source' : functions[id].short;
    return { file: places.file[place], line: places.line[place], title, id };
}

/** Why there is less to see than one would hope. @param {Recording} recording @param {ReturnType<typeof findSubject>} subject */
function remarkOn({ path, files, functions }, { file, id }) {
    if (file && files[file].absence)
        return `This file’s text is not in the page. ${files[file].absence}`;
    if (file)
        return files[file].changed
            ? 'This file has changed since the program was built, so lines may have moved.'
            : '';
    if (!functions[id]?.module) return 'There is no sampled code here.';
    const { bare, module, own, lost } = functions[id];
    if (lost)
        return `${module} has changed or gone since it was recorded, so its lines are not known. Record again, or give --debug-dir a copy of that build.`;
    const remedy = own ? 'Build it with -g' : `Install the debug files of ${module}`;
    const command = `sect annotate ${shellWord(path)} ${shellWord(bare)}`;
    return `This function has no line information. ${remedy}, or see its instructions with: ${command}`;
}

/**
 * @param {Costs} costs @param {number} number @param {string} text
 * @param {Sum | undefined} sum @param {boolean} isSubject
 */
function lineNode(costs, number, text, sum, isSubject) {
    const { recording, total: whole } = costs;
    const cells = /** @type {const} */ (['total', 'self']).map((key) => {
        const cost = sum?.[key] ?? 0;
        const mark = key === 'total' ? totalMark(costs) : '';
        const cell = numberCell(key, cost, cost ? mark + recording.formatCost(cost) : '');
        cell.style.setProperty('--heat', `${cost && 10 + 90 * Math.sqrt(cost / whole)}%`);
        return cell;
    });
    const code = element('code', { role: 'cell' }, ...highlight(text.slice(0, LONGEST_LINE)));
    const call = describeCall(sum?.call, sum?.self ?? 0);
    if (call) code.append(element('span', 'call', call));
    code.title = call;
    return element(
        'div',
        isSubject ? 'row chosen' : 'row',
        ...cells,
        element('span', 'line', String(number)),
        code,
    );
}

/** @param {App} app @returns {Part} */
export function createSource(app) {
    const bar = element('div', 'bar');
    const remark = element('p', 'remark');
    const titles = ['Total', 'Self'].map((title) => element('span', 'number', title));
    const head = element(
        'div',
        'row head',
        ...titles,
        element('span', 'line', 'Line'),
        element('span', 'name', 'Sampled, in the selection'),
    );
    const list = createList('code', 18);
    let centred = '';

    const paint = memo(
        (
            /** @type {Costs} */ costs,
            /** @type {number} */ picked,
            /** @type {Line | null} */ marker,
            /** @type {number} */ _height,
        ) => {
            const subject = findSubject(costs, picked, marker);
            const { file, line, title } = subject;
            const { path } = costs.recording.files[file];
            const place =
                file > 0 &&
                element(
                    'span',
                    { className: 'path', title: path },
                    `${path.split('/').pop()}:${line}`,
                );
            fill(bar, element('h2', { title }, title), place);
            remark.textContent = remarkOn(costs.recording, subject);
            head.hidden = !file;

            const byLine = file ? costsByLine(costs, file) : new Map();
            const lines = linesOf(costs.recording.files[file]);
            const numbers = lines
                ? indices(lines.length).map((i) => i + 1)
                : [...byLine.keys()].sort((a, b) => a - b);
            const centre = centred === `${path}:${line}` ? undefined : numbers.indexOf(line);
            centred = `${path}:${line}`;
            const build = (/** @type {number} */ row) =>
                lineNode(
                    costs,
                    numbers[row],
                    lines?.[row] ?? '',
                    byLine.get(numbers[row]),
                    numbers[row] === line,
                );
            list.show(numbers.length, build, centre);
        },
    );
    const node = element(
        'section',
        { className: 'source', ariaLabel: 'Source' },
        bar,
        remark,
        head,
        list.node,
    );
    return {
        node,
        render() {
            const { recording, picked, marker } = app.state;
            paint(costsOf(app.recordings[recording], app.state), picked, marker, node.clientHeight);
        },
    };
}
