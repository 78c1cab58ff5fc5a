/* The page of 'sect-synth compare'. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { checkPage, scratch, sect, tipAt } from './harness.js';

const HOSTILE = '<img src>&amp;.csv';

checkPage('curves_overlay_both_runs_and_say_what_is_constant', async (page, open) => {
    writeFileSync(`${scratch}/a.csv`, 'time,cpu,faults\n0,0.1,5\n1,0.2,5\n2,0.3,5\n3,0.4,5\n');
    writeFileSync(`${scratch}/${HOSTILE}`, 'time,cpu,faults\n0,0.1,4\n1,0.2,5\n2,0.2,5\n3,0.7,6\n');
    sect('synth', 'compare', 'a.csv', HOSTILE, '-o', 'curves.html');
    await open(`${scratch}/curves.html`);
    assert.deepEqual(await page.locator('.chart h2').allTextContents(), [
        'cpu, given · Pearson 0.858 · Spearman 0.949 · mean error 40.0%',
        'faults, given · mean error 10.0% · no correlation, since A is constant',
    ]);
    const box = await page.locator('.chart canvas').first().boundingBox();
    const tip = await tipAt(page, [box.x + 0.9 * box.width, box.y + box.height / 2]);
    assert.match(tip.join(' '), /from 3.00 s to 4.00 s.*a\.csv\s*0\.4.*<img src>&amp;\.csv\s*0\.7/);
});
