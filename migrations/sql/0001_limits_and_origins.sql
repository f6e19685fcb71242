CREATE TABLE `tabiya_origins` (
	`origin` text NOT NULL,
	`tenant_id` text NOT NULL,
	PRIMARY KEY(`origin`, `tenant_id`),
	FOREIGN KEY (`tenant_id`) REFERENCES `tabiya_tenants`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `tabiya_origins_by_tenant` ON `tabiya_origins` (`tenant_id`);--> statement-breakpoint
ALTER TABLE `tabiya_databases` ADD `bytes` integer;--> statement-breakpoint
ALTER TABLE `tabiya_tenants` ADD `limits` text;