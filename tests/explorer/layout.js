/* Strips and layers: adding, editing, ordering, saving and loading. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { LAYER_KINDS } from '../../src/explorer/layers/kinds.js';
import { fitLanes, withThreadNames } from '../../src/explorer/model/lanes.js';
import { laneOf, parseLayout, printLayout } from '../../src/explorer/model/layout.js';
import { PRESETS } from '../../src/explorer/model/presets.js';
import { drawn, pointOn, savedBy } from './browser.js';
import { addressWith, check, checkPage, click, pageOf, readWholePage, tipAt } from './harness.js';

const stripNames = (page) => page.locator('.strip .name span').allTextContents();
const layoutOf = (...strips) => JSON.stringify({ format: 'sect-layout', version: 1, strips });
const hashOf = (...strips) => `#layout=${encodeURIComponent(layoutOf(...strips))}`;

/** For each strip, the rows of pixels in its plot's middle column that have a colour. */
function inkedRows(page) {
    return page.locator('.strip canvas').evaluateAll((all) =>
        all.map((canvas) => {
            const { data } = canvas
                .getContext('2d')
                .getImageData(canvas.width / 2, 0, 1, canvas.height);
            return [...Array(canvas.height).keys()].filter(
                (row) =>
                    data[4 * row + 3] > 100 && Math.abs(data[4 * row] - data[4 * row + 2]) > 30,
            );
        }),
    );
}

async function choose(page, name, text) {
    await page
        .locator('[type=file]')
        .setInputFiles({ name, mimeType: 'application/json', buffer: Buffer.from(text) });
}

checkPage('a_layer_is_added_edited_moved_saved_and_loaded', async (page, open) => {
    const file = pageOf('base.sect');
    await open(file);
    const usual = await stripNames(page);
    await click(page, page.getByText('Add strip'));
    await page.getByLabel('Name', { exact: true }).fill('Mine');
    await click(page, page.getByText('Add layer'));
    const second = page.locator('.layer').nth(1);
    await second.getByLabel('Value').fill('2 * cpuu');
    assert.match(
        await page.locator('.editor .problem').nth(1).textContent(),
        /column 5: this recording has no 'cpuu'; the names here are .*faults.*"queue-depth"/,
    );
    await second.getByLabel('Value').fill('wall/wall * 42');
    await second.getByLabel('Kind').selectOption('segments');
    await drawn(page);
    assert.ok((await tipAt(page, await pointOn(page, 'Mine', 0.5))).includes('wall/wall * 42 42'));
    await second.getByLabel('Filter').fill('wall > 0 and faults < 0');
    await drawn(page);
    assert.ok(
        (await tipAt(page, await pointOn(page, 'Mine', 0.51))).includes('wall/wall * 42 no value'),
    );

    await click(page, second.getByLabel('Move this layer up'));
    await click(page, page.getByLabel('Remove this layer').last());
    await click(page, page.getByText('Done'));
    await click(page, page.getByLabel('Move this strip down').first());
    await click(page, page.getByLabel('Remove this strip').first());
    const edited = ['Mine', ...usual.slice(1)];
    assert.deepEqual(await stripNames(page), edited);

    const saved = await savedBy(page, page.getByText('Save', { exact: true }));
    assert.deepEqual(JSON.parse(saved).strips[0].layers, [
        {
            kind: 'segments',
            value: 'wall/wall * 42',
            filter: 'wall > 0 and faults < 0',
            colour: 'orange',
        },
    ]);
    await open(
        file,
        `#${await addressWith(page, /strips%22%3A%5B%7B%22name%22%3A%22Mine(?!.*%22Phases)/)}`,
    );
    assert.deepEqual(await stripNames(page), edited);

    await open(pageOf('slow.sect'));
    await choose(page, 'notes.json', '{"strips": 3}');
    assert.match(await page.textContent('.toast'), /^Cannot load notes.json: it is not a layout/);
    assert.deepEqual(await stripNames(page), usual);
    await choose(page, 'mine.json', `\ufeff${saved.replaceAll('\n', '\r\n')}`);
    await page.getByTitle('Mine').waitFor();
    assert.deepEqual(await stripNames(page), edited);
    await choose(
        page,
        'bare.json',
        layoutOf({ name: 'worker', layers: [{ kind: 'samples', owner: 'thread#0' }] }),
    );
    await page.getByText(/^Renamed 1 lane .* lacks 2 lanes/).waitFor();
    await click(page, page.locator('.toast button'));
    assert.deepEqual(await stripNames(page), ['explored', 'helper', 'explored']);
    await click(page, page.getByText('Reset'));
    assert.deepEqual(await stripNames(page), usual);
});

checkPage('layers_that_name_one_axis_share_its_scale', async (page, open) => {
    const strip = (value, settings) => ({
        name: value,
        height: 84,
        layers: [{ kind: 'segments', value, ...settings }],
    });
    await open(
        pageOf('base.sect'),
        hashOf(
            strip('1'),
            strip('1', { axis: 'a' }),
            strip('4', { axis: 'a' }),
            strip('1', { min: -1, max: 3 }),
        ),
    );
    const heights = (await inkedRows(page)).map((rows) => Math.round((83 - rows[0]) / 20) / 4);
    assert.deepEqual(heights, [1, 0.25, 1, 0.5]);
});

checkPage('every_kind_draws_and_heeds_its_filter', async (page, open) => {
    const kinds = Object.keys(LAYER_KINDS).filter(
        (kind) => !['found', 'paths', 'mpi', 'ranks', 'waits', 'heap', 'density'].includes(kind),
    );
    const inks = async (filter) => {
        await open(
            pageOf('base.sect'),
            hashOf(
                ...kinds.map((kind) => ({ name: kind, height: 50, layers: [{ kind, filter }] })),
            ),
        );
        return page.locator('.strip canvas').evaluateAll((all) =>
            all.map((canvas) => {
                const { data } = canvas
                    .getContext('2d')
                    .getImageData(200, 22, canvas.width - 200, 28);
                return data.some((red, i) => i % 4 === 0 && Math.abs(red - data[i + 2]) > 30);
            }),
        );
    };
    assert.deepEqual(
        await inks('wall > 0'),
        kinds.map(() => true),
    );
    assert.deepEqual(
        await inks('wall < 0'),
        kinds.map(() => false),
    );
});

checkPage('a_layout_for_other_recordings_says_what_is_missing', async (page, open) => {
    const layers = [
        { recording: 3 },
        { owner: 'thread:gone' },
        { value: 'rows' },
        { filter: 'cpu' },
    ];
    await open(
        pageOf('base.sect'),
        `${hashOf(...layers.map((layer) => ({ layers: [layer] })))}&picked=999999&marker=99,1&view=9,1&recording=5&panel=x&zoom=7,7&compare=1`,
    );
    const problems = await page.locator('.strip .problem').allTextContents();
    [
        /no recording 4/,
        /has no thread gone/,
        /has no 'rows'/,
        /column 4: expected one of </,
    ].forEach((pattern, i) => assert.match(problems[i], pattern));
});

check('lanes_go_to_the_threads_of_the_recording_that_loads_them', async () => {
    const [base, threads, killed] = await Promise.all(
        ['base.sect', 'threads.sect', 'killed.sect'].map((name) => readWholePage(pageOf(name))),
    );
    const carry = (from, strips, to) =>
        fitLanes(to, parseLayout(printLayout(withThreadNames(from, strips))));
    const lanesOf = (recordings) => PRESETS.beside.build(recordings).filter(laneOf);
    const namesOf = (strips) => strips.map(({ name }) => name);

    const titled = lanesOf(base).map((lane, i) => (i === 1 ? { ...lane, name: 'Mine' } : lane));
    assert.deepEqual(carry(base, titled, base), {
        strips: titled,
        renamed: 0,
        dropped: 0,
        missing: [],
    });
    assert.deepEqual(namesOf(carry(base, titled, threads).strips), namesOf(lanesOf(threads)));
    const fewer = carry(base, titled, killed);
    assert.deepEqual([namesOf(fewer.strips), fewer.dropped], [['tangled'], 2]);
    assert.deepEqual(carry(killed, lanesOf(killed), base).missing, lanesOf(base).slice(1));

    const moved = [{ ...lanesOf(killed)[0], name: 'helper' }];
    assert.equal(fitLanes(base, moved).strips[0].layers[0].owner, 'thread#1');
});

check('the_fixture_of_version_1_loads_whole', () => {
    const text = readFileSync(new URL('../fixtures/layout-1.json', import.meta.url), 'utf8');
    const usual = { recording: 0, owner: '', value: 'cpu/wall', filter: '', colour: 'blue' };
    const whole = (layer) => ({ ...usual, axis: '', min: null, max: null, ...layer });
    assert.deepEqual(
        parseLayout(text),
        JSON.parse(text).strips.map((strip) => ({ ...strip, layers: strip.layers.map(whole) })),
    );
});

check('a_wrong_layout_is_refused_with_the_place', () => {
    const cases = [
        ['', /not JSON/],
        ['null', /not a layout/],
        ['{"format": "sect-layout", "version": 2}', /version 2, and this page reads 1/],
        ['{"format": "sect-layout", "version": "1"}', /version "1", and/],
        ['{"format": "sect-layout",}', /not JSON .*position 25/],
        [layoutOf(null), /strip 1 must be an object/],
        [layoutOf({}, { height: 1e9 }), /in strip 2, 'height' must be from 20 to 600/],
        [
            layoutOf({ layers: [{ kind: 'constructor' }] }),
            /in layer 1 of strip 1, 'kind' must be one of line/,
        ],
        [layoutOf({ layers: [{ colour: 'url(x)' }] }), /'colour' must be one of/],
        [layoutOf(...Array(4001).fill({})), /at most 4000/],
    ];
    for (const [text, cause] of cases) assert.throws(() => parseLayout(text), cause);
});
