// PLACEHOLDER
import { router } from "../router.ts";

export const changeRoutes = router();
