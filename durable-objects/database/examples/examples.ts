// PLACEHOLDER
import { RpcTarget } from "cloudflare:workers";
import type { Question, Turn } from "../../../core/question.ts";
import type { ScopedView } from "../access/scoped-view.ts";
import type { Memo } from "../sql-cache.ts";

export class Examples extends RpcTarget {
  async answer(_view: ScopedView, _question: Question): Promise<Memo | undefined> {
    return undefined;
  }
  async nearest(
    _view: ScopedView,
    _question: Question,
    _options: { itself: boolean },
  ): Promise<Turn[]> {
    return [];
  }
}
