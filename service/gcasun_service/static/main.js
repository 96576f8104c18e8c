// Starts each part of the page.

import { startQueue } from "./counts/queue.js";
import { $ } from "./dom.js";
import { startIntake } from "./intake.js";
import { startLesson } from "./panels/lesson.js";
import { startList } from "./panels/list.js";
import { startResult } from "./panels/result.js";
import { startToolbar } from "./panels/toolbar.js";
import { startSaving } from "./saving/menu.js";
import { startGestures } from "./stage/gestures.js";
import { startKeys } from "./stage/keys.js";
import { startStage } from "./stage/stage.js";
import { onChange, state } from "./state.js";

onChange(() => {
  $("welcome").hidden = Boolean(state.photo);
  $("work").hidden = $("actions").hidden = !state.photo;
});
startIntake();
startQueue();
startStage();
startGestures();
startKeys();
startToolbar();
startResult();
startLesson();
startList();
startSaving();
