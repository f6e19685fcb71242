// PLACEHOLDER
import { router } from "../router.ts";

export const knowledgeRoutes = router();
