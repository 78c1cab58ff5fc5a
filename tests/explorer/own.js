/* Own code, hidden functions and short names, against the commands that the page prints. */
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { costsOf, flameCosts } from '../../src/explorer/model/costs.js';
import { layOutFlame, pathTo } from '../../src/explorer/model/flame.js';
import { matcherFor } from '../../src/explorer/model/search.js';
import { initialState } from '../../src/explorer/model/state.js';
import { writeName } from '../../src/explorer/base/canvas.js';
import { drawn } from './browser.js';
import {
    assertClose,
    check,
    checkPage,
    pageOf,
    press,
    program,
    readPage,
    rowsOf,
    scratch,
    sect,
    sectJson,
} from './harness.js';

function pageFor(name, ...flags) {
    if (!existsSync(`${scratch}/${name}.sect`))
        sect('record', '-o', `${name}.sect`, `${dirname(program)}/own/${name}`);
    return pageOf(`${name}.sect`, ...flags);
}

/** The total of each stack of the flame graph, by its bare names. */
function flameOf(recording, changes) {
    const state = { ...initialState([recording]), ...changes };
    const { boxes } = layOutFlame([flameCosts(costsOf(recording, state), state)], false, [], 0);
    const names = (box) => pathTo(box).map((id) => recording.functions[id].bare);
    return new Map(boxes.map((box) => [names(box).join(';'), box.costs[0]]));
}

checkPage('own_code_starts_on_and_matches_the_command_shown', async (page, open) => {
    await open(pageFor('callers'));
    await press(page, '2');
    async function assertRowsOf(command) {
        assert.equal(await page.locator('footer code').textContent(), command);
        const report = sectJson(...command.replaceAll("'", '').split(' ').slice(1));
        const rows = await rowsOf(page, 'functions');
        assert.equal(rows.length, report.rows.length);
        for (const { name, self, total } of report.rows.slice(0, 3)) {
            const row = rows.find((each) => each.name === name);
            assertClose(row.self, self, name);
            assertClose(row.total, total, name);
        }
        return rows;
    }
    const [first, second] = await assertRowsOf('sect report callers.sect --own');
    assert.equal(first.name, 'measure');
    assert.match(second.call, /^\d+% in \w*snprintf/);
    const subject = () => page.locator('.source .row.chosen').textContent();
    assert.match(await subject(), /first fault.*\d+% in strlen$/);

    await press(page, 'o');
    await assertRowsOf('sect report callers.sect');
    assert.match(await subject(), /first fault/);

    await page.getByLabel('Hide').fill('MEAS*E | libc.so');
    await page.getByLabel('Hide').press('Enter');
    await drawn(page);
    const [top] = await assertRowsOf("sect report callers.sect --hide 'MEAS*E|libc.so'");
    assert.equal(top.name, 'main');
});

check('the_flame_graph_starts_at_main_and_collapses_recursion', async () => {
    const recording = await readPage(pageFor('callers'));
    const tree = sectJson('report', 'callers.sect', '--tree', 'top-down', '--collapse-recursion');
    const { total } = tree.rows.find(({ name }) => name === 'descend');
    const whole = flameOf(recording, { own: false });
    assertClose(whole.get('main;descend'), total);
    assert.ok(whole.get('main;descend;pass_on;descend') > total / 2);
    assert.ok(![...whole.keys()].some((stack) => /_start.*main;measure/.test(stack)));
    const collapsed = flameOf(recording, { own: false, collapse: true });
    assertClose(collapsed.get('main;descend'), total);
    assert.ok(![...collapsed.keys()].some((stack) => /descend.*descend/.test(stack)));
});

check('names_of_templates_are_short_and_found_as_people_spell_them', async () => {
    const recording = await readPage(pageFor('templates'));
    const stacks = [...flameOf(recording, {}).keys()];
    assert.ok(
        stacks.some((stack) => stack.endsWith('count_senders;std::map::operator[]')),
        stacks.join('\n'),
    );
    const found = (search) =>
        recording.functions.filter(matcherFor(search)).map(({ short }) => short);
    assert.ok(found('map::operator[]').includes('std::map<…>::operator[](…)'));
    assert.ok(found('std::string').some((name) => name.startsWith('std::string::')));
    assert.ok(found('templates.cc').includes('copy_all(…)'));
    assert.ok(found('programs/own/').includes('copy_all(…)'));
    assert.deepEqual(found('programs'), []);

    const written = [];
    const pen = {
        measureText: (text) => ({ width: 6 * text.length }),
        fillText: (text) => written.push(text),
    };
    for (const room of [200, 110, 60]) writeName(pen, 'std::map::operator[]', 0, 0, room);
    assert.deepEqual(written, ['std::map::operator[]', '…map::operator[]', 'operator[]']);
});

check('the_flags_of_the_command_set_the_first_view', async () => {
    const recording = await readPage(
        pageFor('callers', '--own-code', 'libc.so', '--hide', 'pass_on'),
    );
    const stacks = [...flameOf(recording, {}).keys()];
    assert.ok(stacks.includes('main;descend;descend'));
    assert.ok(stacks.some((stack) => /snprintf;\w+;/.test(stack)));
});
