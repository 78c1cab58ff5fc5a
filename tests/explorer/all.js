/* node tests/explorer/all.js ['explorer/PATTERN']: one process, so that one browser serves all. */
import './metrics.js';
import './data.js';
import './selection.js';
import './commands.js';
import './details.js';
import './flame.js';
import './layout.js';
import './safety.js';
import './memory.js';
import './own.js';
import './paths.js';
import './ranks.js';
import './waits.js';
import './heap.js';
import './time_by_data.js';
import './curves.js';
