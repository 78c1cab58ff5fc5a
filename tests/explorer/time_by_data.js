/* The panel of a recording that was made with --data. */
import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { assertClose, checkPage, pageOf, program, rowsOf, sect, sectJson } from './harness.js';

checkPage(
    'time_by_data_is_that_of_the_report_and_draws_the_struct',
    async (page, open, running) => {
        if (process.arch !== 'x64') return running.skip('--data is only for x86-64');
        sect('record', '--data', '-q', '-o', 'places.sect', `${dirname(program)}/truth/places`);
        await open(pageOf('places.sect'), '#panel=data&phase=first');
        const { rows } = sectJson('report', 'places.sect', '--by', 'data', '--phase', 'first');
        const shown = await rowsOf(page, 'data');
        assert.equal(shown.length, rows.length);
        for (const { name, self } of rows)
            assertClose(shown.find((row) => row.name === name)?.self, self, name);

        /* Which rows there are depends on where the processor's samples land. */
        const top = rows.find(({ name }) => /\.|::/.test(name));
        if (!top?.name.endsWith('first[].balance')) return running.skip('no struct was seen');
        assert.deepEqual(await page.locator('.struct .member').allTextContents(), [
            'opened',
            'balance',
        ]);
        assert.deepEqual(await page.locator('.struct .hot').allTextContents(), ['balance']);
    },
);
