CREATE TABLE `tabiya_slack_installs` (
	`hash` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`rules` text NOT NULL,
	`expires_at` integer NOT NULL,
	FOREIGN KEY (`tenant_id`) REFERENCES `tabiya_tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `tabiya_slack_links` (
	`team_id` text PRIMARY KEY NOT NULL,
	`tenant_id` text NOT NULL,
	`sealed_token` text NOT NULL,
	`rules` text NOT NULL,
	`linked_at` integer NOT NULL,
	FOREIGN KEY (`tenant_id`) REFERENCES `tabiya_tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `tabiya_slack_links_by_tenant` ON `tabiya_slack_links` (`tenant_id`);