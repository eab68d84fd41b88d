BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE alerts (
	number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	source TEXT NOT NULL, 
	dedup_key TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	severity INTEGER NOT NULL, 
	acknowledged INTEGER NOT NULL, 
	held_by TEXT, 
	held_on INTEGER, 
	gathering TEXT, 
	opened_at DOUBLE NOT NULL, 
	closed_at DOUBLE, 
	search TEXT NOT NULL, 
	doc TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "alerts" VALUES(1,'open','system-watch','system-watch/stale','rule-3',2,0,NULL,NULL,NULL,1767614400.0,NULL,'a1 stale system-watch  system-watch/stale ','{"id":"a1","source":"system-watch","dedup_key":"system-watch/stale","title":"Stale","severity":2,"kind":"state","opened_at":1767614400.0,"last_seen":1767614400.0,"type":"stale","rule":"rule-3","told_at":1767614400.0,"told_severity":2,"number":1,"sent_severity":2,"told":{"chat":[2,0,false]},"notes":{"conditions":1767614600.0},"timers":{"_core/expire":1770206400.0,"conditions/grace":1767616400.0}}');
INSERT INTO "alerts" VALUES(2,'open','default','pump','rule-2',3,0,NULL,NULL,NULL,1767614400.0,NULL,'a2 pump is broken default  pump ','{"id":"a2","source":"default","dedup_key":"pump","title":"pump is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"rule":"rule-2","told_at":1767614400.0,"told_severity":3,"number":2,"sent_severity":3,"told":{"chat":[3,0,false]},"notes":{"persist":true,"dedup":[1767614400.0,3],"escalation":1767615300.0},"timers":{"_core/expire":1770206400.0,"escalation/due":1767615300.0}}');
INSERT INTO "alerts" VALUES(3,'open','default','silenced','rule-3',3,0,'silence',NULL,NULL,1767614400.0,NULL,'a3 silenced is broken default  silenced ','{"id":"a3","source":"default","dedup_key":"silenced","title":"silenced is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"rule":"rule-3","held":{"by":"silence","reason":"silenced by fb037273-c333-4af4-89e6-683ec3eb6427 until 2026-01-05T13:00:00Z (维护)","until":1767618000.0},"number":3,"sent_severity":3,"notes":{"persist":true},"timers":{"_core/expire":1770206400.0,"_core/hold":1767618000.0}}');
INSERT INTO "alerts" VALUES(4,'open','default','acknowledged','rule-3',3,1,NULL,NULL,NULL,1767614400.0,NULL,'a4 acknowledged is broken default  acknowledged ','{"id":"a4","source":"default","dedup_key":"acknowledged","title":"acknowledged is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"rule":"rule-3","acknowledged":true,"told_at":1767614400.0,"told_severity":3,"number":4,"sent_severity":3,"told":{"chat":[3,0,false]},"notes":{"persist":true,"dedup":[1767614400.0,3]},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(5,'resolved','default','closed','rule-3',3,0,NULL,NULL,NULL,1767614400.0,1767614400.0,'a5 closed is broken default  closed ','{"id":"a5","source":"default","dedup_key":"closed","title":"closed is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"rule":"rule-3","state":"resolved","closed_at":1767614400.0,"told_at":1767614400.0,"told_severity":3,"number":5,"sent_severity":3,"told":{"chat":[3,0,false]},"notes":{"persist":true,"dedup":[1767614400.0,3]}}');
INSERT INTO "alerts" VALUES(6,'open','default','slow-1','rule-1',4,0,NULL,NULL,NULL,1767614400.0,NULL,'a6 slow-1 is broken default  slow-1  true','{"id":"a6","source":"default","dedup_key":"slow-1","title":"slow-1 is broken","severity":4,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"burst":"true"},"rule":"rule-1","told_at":1767614400.0,"told_severity":4,"number":6,"sent_severity":4,"told":{"slow":[4,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,4]},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(7,'open','default','slow-2','rule-1',4,0,NULL,NULL,NULL,1767614400.0,NULL,'a7 slow-2 is broken default  slow-2  true','{"id":"a7","source":"default","dedup_key":"slow-2","title":"slow-2 is broken","severity":4,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"burst":"true"},"rule":"rule-1","told_at":1767614400.0,"told_severity":4,"number":7,"sent_severity":4,"told":{"slow":[4,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,4]},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(8,'resolved','default','zone-1','rule-3',3,0,NULL,NULL,'common_cause/a8@1767614400',1767614400.0,1767614600.0,'a8 zone-1 is broken default  zone-1  garage true','{"id":"a8","source":"default","dedup_key":"zone-1","title":"zone-1 is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"zone":"garage","burst":"true"},"rule":"rule-3","state":"resolved","closed_at":1767614600.0,"gathering":{"id":"common_cause/a8@1767614400","name":"garage","by":"common_cause"},"told_at":1767614410.0,"told_severity":3,"number":8,"sent_severity":3,"told":{"chat":[3,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"common_cause":"a8@1767614400"}}');
INSERT INTO "alerts" VALUES(9,'open','default','zone-2','rule-3',3,0,NULL,NULL,'common_cause/a8@1767614400',1767614400.0,NULL,'a9 zone-2 is broken default  zone-2  garage true','{"id":"a9","source":"default","dedup_key":"zone-2","title":"zone-2 is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"zone":"garage","burst":"true"},"rule":"rule-3","gathering":{"id":"common_cause/a8@1767614400","name":"garage","by":"common_cause"},"told_at":1767614410.0,"told_severity":3,"number":9,"sent_severity":3,"told":{"chat":[3,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"common_cause":"a8@1767614400"},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(10,'open','default','motion-1','rule-3',3,0,NULL,NULL,NULL,1767614400.0,NULL,'a10 motion in frame 1 default door motion-1  true','{"id":"a10","source":"default","dedup_key":"motion-1","title":"Motion in frame 1","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"source_ref":"door","tags":{"burst":"true"},"rule":"rule-3","told_at":1767614400.0,"told_severity":3,"number":10,"sent_severity":3,"told":{"chat":[3,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"similar":["467d263048b011c7fec2e9e8",1767614460.0,1767614400.0,"",0]},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(11,'open','default','motion-2','rule-3',3,0,'similar',10,NULL,1767614400.0,NULL,'a11 motion in frame 2 default door motion-2  true','{"id":"a11","source":"default","dedup_key":"motion-2","title":"Motion in frame 2","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"source_ref":"door","tags":{"burst":"true"},"rule":"rule-3","held":{"by":"similar","reason":"it says what a10 said (similar.window = 1m, similar.threshold = 0.95)","on":["a10"]},"number":11,"sent_severity":3,"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"similar":["467d263048b011c7fec2e9e8",1767614460.0,0,"a10",3]},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(12,'open','default','nvr','rule-3',3,0,NULL,NULL,NULL,1767614400.0,NULL,'a12 nvr is broken default nvr nvr  true','{"id":"a12","source":"default","dedup_key":"nvr","title":"nvr is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"source_ref":"nvr","tags":{"burst":"true"},"rule":"rule-3","told_at":1767614400.0,"told_severity":3,"number":12,"sent_severity":3,"told":{"chat":[3,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"similar":["11ce6f05e5a58c9eb99d4f40",1767614460.0,1767614400.0,"",0]},"timers":{"_core/expire":1770206400.0}}');
INSERT INTO "alerts" VALUES(13,'open','default','camera','rule-3',3,0,'dependency',12,NULL,1767614400.0,NULL,'a13 camera is broken default  camera  nvr true','{"id":"a13","source":"default","dedup_key":"camera","title":"camera is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"depends_on":"nvr","burst":"true"},"rule":"rule-3","held":{"by":"dependency","reason":"it depends on nvr (a12), which is down (dependency.max_hold = 1d)","until":1767700800.0,"on":["a12"]},"number":13,"sent_severity":3,"added_tags":{"burst":"true"},"remarks":{"burst":{}},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"dependency":[1767614400.0,0]},"timers":{"_core/expire":1770206400.0,"_core/hold":1767700800.0}}');
INSERT INTO "alerts" VALUES(14,'open','default','blip','rule-3',2,0,'persist',NULL,NULL,1767614400.0,NULL,'a14 blip is broken default  blip  true','{"id":"a14","source":"default","dedup_key":"blip","title":"blip is broken","severity":2,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"burst":"true"},"rule":"rule-3","held":{"by":"persist","reason":"point 1 of 3; it may be a blip (persist.points = 3, persist.max_wait = 1h)","until":1767618000.0},"number":14,"sent_severity":2,"added_tags":{"burst":"true"},"notes":{"burst":true},"timers":{"_core/expire":1770206400.0,"_core/hold":1767618000.0}}');
INSERT INTO "alerts" VALUES(15,'open','default','lapsing','rule-3',3,0,NULL,NULL,NULL,1767614400.0,NULL,'a15 lapsing is broken default  lapsing  true','{"id":"a15","source":"default","dedup_key":"lapsing","title":"lapsing is broken","severity":3,"kind":"state","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"burst":"true"},"dedup_count":2,"ends_at":1767616800.0,"rule":"rule-3","told_at":1767614400.0,"told_severity":3,"number":15,"sent_severity":3,"told":{"chat":[3,0,false]},"added_tags":{"burst":"true"},"notes":{"lapse":1767615600.0,"burst":true},"timers":{"_core/expire":1770206400.0,"lapse/end":1767615600.0}}');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	alert INTEGER, 
	doc TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1767614400.0,'silence_created','silence','维护',NULL,'{"id":"fb037273-c333-4af4-89e6-683ec3eb6427","match":{"dedup_key":"silenced"}}');
INSERT INTO "audit" VALUES(2,1767614400.0,'waiting','token_bucket:slow','token_bucket: no token is left (rate_limit = 1/20m)',7,'{}');
INSERT INTO "audit" VALUES(3,1767614400.0,'acknowledged','operator','no more repeats, and no escalation',4,'{}');
INSERT INTO "audit" VALUES(4,1767614410.0,'announced','common_cause','rule "rule-3" sends it to chat',8,'{"trail":["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"],"rule":"rule-3"}');
INSERT INTO "audit" VALUES(5,1767614410.0,'announced','common_cause','rule "rule-3" sends it to chat',9,'{"trail":["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"],"rule":"rule-3"}');
INSERT INTO "audit" VALUES(6,1767614600.0,'recovery_delayed','common_cause','the recovery is told by 2026-01-05T12:04:20Z',8,'{}');
CREATE TABLE deliveries (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	notification INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	outcome TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "deliveries" VALUES(1,1767614400.0,1,1,'sent','');
INSERT INTO "deliveries" VALUES(2,1767614400.0,2,1,'sent','');
INSERT INTO "deliveries" VALUES(3,1767614400.0,3,1,'sent','');
INSERT INTO "deliveries" VALUES(4,1767614400.0,4,1,'sent','');
INSERT INTO "deliveries" VALUES(5,1767614400.0,5,1,'sent','');
INSERT INTO "deliveries" VALUES(6,1767614400.0,6,1,'sent','');
INSERT INTO "deliveries" VALUES(7,1767614400.0,7,1,'sent','');
INSERT INTO "deliveries" VALUES(8,1767614400.0,8,1,'sent','');
INSERT INTO "deliveries" VALUES(9,1767614400.0,9,1,'sent','');
INSERT INTO "deliveries" VALUES(10,1767614410.0,10,1,'sent','');
CREATE TABLE events (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	source TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	alert INTEGER, 
	dedup_key TEXT, 
	"by" TEXT, 
	rule TEXT, 
	trail TEXT, 
	doc TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,1767614400.0,'system-watch','passed','rule "rule-3" sends it to chat',1,'system-watch/stale',NULL,'rule-3','[]','{"source":"system-watch","type":"stale","dedup_key":"system-watch/stale","title":"Stale","kind":"state"}');
INSERT INTO "events" VALUES(2,1767614400.0,'default','passed','rule "rule-2" sends it to chat',2,'pump',NULL,'rule-2','[]','{"dedup_key":"pump","title":"pump is broken","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(3,1767614400.0,'default','held','silenced by fb037273-c333-4af4-89e6-683ec3eb6427 until 2026-01-05T13:00:00Z (维护)',3,'silenced','silence','rule-3','[]','{"dedup_key":"silenced","title":"silenced is broken","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(4,1767614400.0,'default','passed','rule "rule-3" sends it to chat',4,'acknowledged',NULL,'rule-3','[]','{"dedup_key":"acknowledged","title":"acknowledged is broken","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(5,1767614400.0,'default','passed','rule "rule-3" sends it to chat',5,'closed',NULL,'rule-3','[]','{"dedup_key":"closed","title":"closed is broken","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(6,1767614400.0,'default','passed','rule "rule-1" sends it to slow',6,'slow-1',NULL,'rule-1','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"dedup_key":"slow-1","title":"slow-1 is broken","severity":4,"kind":"sample"}');
INSERT INTO "events" VALUES(7,1767614400.0,'default','passed','rule "rule-1" sends it to slow',7,'slow-2',NULL,'rule-1','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"dedup_key":"slow-2","title":"slow-2 is broken","severity":4,"kind":"sample"}');
INSERT INTO "events" VALUES(8,1767614400.0,'default','held','gathering alerts of "garage" (common_cause.gather = 10s, common_cause.window = 1m)',8,'zone-1','common_cause','rule-3','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"dedup_key":"zone-1","title":"zone-1 is broken","tags":{"zone":"garage"},"severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(9,1767614400.0,'default','held','gathering alerts of "garage" (common_cause.gather = 10s, common_cause.window = 1m)',9,'zone-2','common_cause','rule-3','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"dedup_key":"zone-2","title":"zone-2 is broken","tags":{"zone":"garage"},"severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(10,1767614400.0,'default','passed','rule "rule-3" sends it to chat',10,'motion-1',NULL,'rule-3','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"source_ref":"door","dedup_key":"motion-1","title":"Motion in frame 1","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(11,1767614400.0,'default','held','it says what a10 said (similar.window = 1m, similar.threshold = 0.95)',11,'motion-2','similar','rule-3','[]','{"source_ref":"door","dedup_key":"motion-2","title":"Motion in frame 2","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(12,1767614400.0,'default','passed','rule "rule-3" sends it to chat',12,'nvr',NULL,'rule-3','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"source_ref":"nvr","dedup_key":"nvr","title":"nvr is broken","severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(13,1767614400.0,'default','held','it depends on nvr (a12), which is down (dependency.max_hold = 1d)',13,'camera','dependency','rule-3','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"dedup_key":"camera","title":"camera is broken","tags":{"depends_on":"nvr"},"severity":3,"kind":"sample"}');
INSERT INTO "events" VALUES(14,1767614400.0,'default','held','point 1 of 3; it may be a blip (persist.points = 3, persist.max_wait = 1h)',14,'blip','persist','rule-3','[]','{"dedup_key":"blip","title":"blip is broken","kind":"sample","id":"once"}');
INSERT INTO "events" VALUES(15,1767614400.0,'default','passed','rule "rule-3" sends it to chat',15,'lapsing',NULL,'rule-3','["burst: tagged: this hour has far more such events than usual (burst.factor = 3)"]','{"dedup_key":"lapsing","title":"lapsing is broken","severity":3,"kind":"state","ends_at":1767615600.0}');
INSERT INTO "events" VALUES(16,1767614400.0,'default','passed','the alert is closed; the recovery goes to chat',5,'closed',NULL,'rule-3','[]','{"dedup_key":"closed","resolved":true}');
INSERT INTO "events" VALUES(17,1767614600.0,'default','held','the alert is closed; telling so is delayed',8,'zone-1','common_cause','rule-3','[]','{"dedup_key":"zone-1","resolved":true}');
CREATE TABLE feedback (
	alert INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	label TEXT NOT NULL, 
	doc TEXT NOT NULL, 
	PRIMARY KEY (alert)
);
INSERT INTO "feedback" VALUES(2,1767614400.0,'real','{"id":"a2","source":"default","dedup_key":"pump","title":"pump is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"rule":"rule-2","told_at":1767614400.0,"told_severity":3,"number":2,"sent_severity":3,"told":{"chat":[3,0,false]},"notes":{"persist":true,"dedup":[1767614400.0,3],"escalation":1767615300.0},"timers":{"_core/expire":1770206400.0,"escalation/due":1767615300.0}}');
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	doc TEXT NOT NULL, 
	answer TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE lease (
	id INTEGER NOT NULL, 
	holder TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE mentions (
	alert INTEGER NOT NULL, 
	notification INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (alert, notification)
);
INSERT INTO "mentions" VALUES(1,1,1767614400.0);
INSERT INTO "mentions" VALUES(2,2,1767614400.0);
INSERT INTO "mentions" VALUES(4,3,1767614400.0);
INSERT INTO "mentions" VALUES(5,4,1767614400.0);
INSERT INTO "mentions" VALUES(6,5,1767614400.0);
INSERT INTO "mentions" VALUES(10,6,1767614400.0);
INSERT INTO "mentions" VALUES(12,7,1767614400.0);
INSERT INTO "mentions" VALUES(15,8,1767614400.0);
INSERT INTO "mentions" VALUES(5,9,1767614400.0);
INSERT INTO "mentions" VALUES(8,10,1767614410.0);
INSERT INTO "mentions" VALUES(9,10,1767614410.0);
CREATE TABLE notifications (
	number INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	channel TEXT NOT NULL, 
	status TEXT NOT NULL, 
	doc TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "notifications" VALUES(1,1767614400.0,'chat','sent','{"id":"n695ba7c0-1","at":1767614400.0,"channel":"chat","severity":2,"title":"🟡 Warning: Stale","body":"12:00 · system-watch · a1","alerts":[{"id":"a1","source":"system-watch","dedup_key":"system-watch/stale","state":"firing","dedup_count":1,"severity":2,"title":"Stale"}],"escalated":false,"tags":{},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(2,1767614400.0,'chat','sent','{"id":"n695ba7c0-2","at":1767614400.0,"channel":"chat","severity":3,"title":"🔴 Error: pump is broken","body":"12:00 · a2","alerts":[{"id":"a2","source":"default","dedup_key":"pump","state":"firing","dedup_count":1,"severity":3,"title":"pump is broken"}],"escalated":false,"tags":{},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(3,1767614400.0,'chat','sent','{"id":"n695ba7c0-3","at":1767614400.0,"channel":"chat","severity":3,"title":"🔴 Error: acknowledged is broken","body":"12:00 · a4","alerts":[{"id":"a4","source":"default","dedup_key":"acknowledged","state":"firing","dedup_count":1,"severity":3,"title":"acknowledged is broken"}],"escalated":false,"tags":{},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(4,1767614400.0,'chat','sent','{"id":"n695ba7c0-4","at":1767614400.0,"channel":"chat","severity":3,"title":"🔴 Error: closed is broken","body":"12:00 · a5","alerts":[{"id":"a5","source":"default","dedup_key":"closed","state":"firing","dedup_count":1,"severity":3,"title":"closed is broken"}],"escalated":false,"tags":{},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(5,1767614400.0,'slow','sent','{"id":"n695ba7c0-5","at":1767614400.0,"channel":"slow","severity":4,"title":"🚨 Critical: slow-1 is broken","body":"Many events of this type at once: this looks like one wider fault.\n12:00 · a6","alerts":[{"id":"a6","source":"default","dedup_key":"slow-1","state":"firing","dedup_count":1,"severity":4,"title":"slow-1 is broken"}],"escalated":false,"tags":{"burst":"true"},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(6,1767614400.0,'chat','sent','{"id":"n695ba7c0-6","at":1767614400.0,"channel":"chat","severity":3,"title":"🔴 Error: Motion in frame 1","body":"Many events of this type at once: this looks like one wider fault.\n12:00 · door · a10","alerts":[{"id":"a10","source":"default","dedup_key":"motion-1","state":"firing","dedup_count":1,"severity":3,"title":"Motion in frame 1"}],"escalated":false,"tags":{"burst":"true"},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(7,1767614400.0,'chat','sent','{"id":"n695ba7c0-7","at":1767614400.0,"channel":"chat","severity":3,"title":"🔴 Error: nvr is broken","body":"Many events of this type at once: this looks like one wider fault.\n12:00 · nvr · a12","alerts":[{"id":"a12","source":"default","dedup_key":"nvr","state":"firing","dedup_count":1,"severity":3,"title":"nvr is broken"}],"escalated":false,"tags":{"burst":"true"},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(8,1767614400.0,'chat','sent','{"id":"n695ba7c0-8","at":1767614400.0,"channel":"chat","severity":3,"title":"🔴 Error: lapsing is broken","body":"Many events of this type at once: this looks like one wider fault.\n12:00 · a15","alerts":[{"id":"a15","source":"default","dedup_key":"lapsing","state":"firing","dedup_count":1,"severity":3,"title":"lapsing is broken"}],"escalated":false,"tags":{"burst":"true"},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(9,1767614400.0,'chat','sent','{"id":"n695ba7c0-9","at":1767614400.0,"channel":"chat","severity":3,"title":"✅ Recovered: closed is broken","body":"Lasted 0 s, from 12:00 to 12:00 · a5","alerts":[{"id":"a5","source":"default","dedup_key":"closed","state":"resolved","dedup_count":1,"severity":3,"title":"closed is broken"}],"escalated":false,"tags":{},"url":"","links":[],"plain":false}');
INSERT INTO "notifications" VALUES(10,1767614410.0,'chat','sent','{"id":"n695ba7ca-10","at":1767614410.0,"channel":"chat","severity":3,"title":"🔴 Error: 2 alerts in garage","body":"🔴 zone-1 is broken · 12:00\n   Many events of this type at once: this looks like one wider fault.\n🔴 zone-2 is broken · 12:00","alerts":[{"id":"a8","source":"default","dedup_key":"zone-1","state":"firing","dedup_count":1,"severity":3,"title":"zone-1 is broken"},{"id":"a9","source":"default","dedup_key":"zone-2","state":"firing","dedup_count":1,"severity":3,"title":"zone-2 is broken"}],"escalated":false,"tags":{"zone":"garage","burst":"true"},"url":"","links":[],"plain":false}');
CREATE TABLE repeats (
	alert INTEGER NOT NULL, 
	dedup_count INTEGER NOT NULL, 
	last_seen DOUBLE NOT NULL, 
	ends_at DOUBLE, 
	PRIMARY KEY (alert)
);
INSERT INTO "repeats" VALUES(15,2,1767614400.0,1767616800.0);
CREATE TABLE state (
	space TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	long_name TEXT, 
	expires_at DOUBLE, 
	doc TEXT NOT NULL, 
	PRIMARY KEY (space, "key")
);
INSERT INTO "state" VALUES('_lanes','chat',NULL,NULL,'{"last_sent":1767614410.0}');
INSERT INTO "state" VALUES('_lanes','slow',NULL,NULL,'{"wait_until":1767615600.0,"waits_for":"token_bucket:slow","wait_reason":"token_bucket: no token is left (rate_limit = 1/20m)","catching_up":true,"last_sent":1767614400.0}');
INSERT INTO "state" VALUES('_lanes','sms',NULL,NULL,'{}');
INSERT INTO "state" VALUES('_settings','digest',NULL,NULL,'"27835cabf5576adeed925245ba819c8c08a8ee1cd85e6edf53b4992c7576fbc8"');
INSERT INTO "state" VALUES('silence/counter','next',NULL,NULL,'2');
INSERT INTO "state" VALUES('silence','fb037273-c333-4af4-89e6-683ec3eb6427',NULL,1768050000.0,'{"created_by":"","extra":{},"schedule":{"match":{"dedup_key":"silenced"},"starts_at":1767614400.0,"ends_at":1767618000.0,"comment":"维护"},"updated_at":1767614400.0}');
INSERT INTO "state" VALUES('_timers','silence/fb037273-c333-4af4-89e6-683ec3eb6427',NULL,NULL,'1767618000.0');
INSERT INTO "state" VALUES('sources/heard','system-watch',NULL,NULL,'1767614400.0');
INSERT INTO "state" VALUES('sources/days/system-watch','2026-01-05',NULL,1775520000.0,'[1,1767614400.0,1767614400.0]');
INSERT INTO "state" VALUES('_counters','alert',NULL,NULL,'15');
INSERT INTO "state" VALUES('burst','(''system-watch'', ''stale'')',NULL,1767704400.0,'[491004,1,86400.0]');
INSERT INTO "state" VALUES('_counters','serial',NULL,NULL,'23');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''system-watch'', ''key'', ''system-watch/stale'')',NULL,1767614700.0,'[1767614400.0,0,2]');
INSERT INTO "state" VALUES('_counters','notification',NULL,NULL,'10');
INSERT INTO "state" VALUES('_words','12:system-watch/system-watch/stale',NULL,NULL,'{"channels":{"chat":[true,2,"a1"]},"expired":null}');
INSERT INTO "state" VALUES('sources/heard','default',NULL,1775563400.0,'1767614600.0');
INSERT INTO "state" VALUES('sources/days/default','2026-01-05',NULL,1775520000.0,'[17,1767614400.0,1767614600.0]');
INSERT INTO "state" VALUES('burst','(''default'', '''')',NULL,1767704400.0,'[491004,14,86400.0]');
INSERT INTO "state" VALUES('cooldown','(''rule-2'', ''default'', ''key'', ''pump'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/pump',NULL,NULL,'{"channels":{"chat":[true,4,"a2"]},"expired":null}');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''acknowledged'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/acknowledged',NULL,NULL,'{"channels":{"chat":[true,6,"a4"]},"expired":null}');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''closed'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/closed',NULL,1770206400.0,'{"channels":{"chat":[false,20,"a5"]},"expired":null}');
INSERT INTO "state" VALUES('cooldown','(''rule-1'', ''default'', ''key'', ''slow-1'')',NULL,1767614700.0,'[1767614400.0,0,4]');
INSERT INTO "state" VALUES('limiter.token_bucket/slow','rate_limit',NULL,1767616800.0,'1767615600.0');
INSERT INTO "state" VALUES('_words','7:default/slow-1',NULL,NULL,'{"channels":{"slow":[true,10,"a6"]},"expired":null}');
INSERT INTO "state" VALUES('_outbox/slow','7:default/slow-2',NULL,NULL,'{"serial":12,"batch":11,"queued_at":1767614400.0,"source":"default","dedup_key":"slow-2","alert_id":"a7","severity":4,"remarks":{"burst":{}}}');
INSERT INTO "state" VALUES('cooldown','(''rule-1'', ''default'', ''key'', ''slow-2'')',NULL,1767614700.0,'[1767614400.0,0,4]');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''motion-1'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''ref'', ''door'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/motion-1',NULL,NULL,'{"channels":{"chat":[true,14,"a10"]},"expired":null}');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''nvr'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''ref'', ''nvr'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/nvr',NULL,NULL,'{"channels":{"chat":[true,16,"a12"]},"expired":null}');
INSERT INTO "state" VALUES('_ids','7:default/once',NULL,1767700800.0,'["a14","blip","held","persist","point 1 of 3; it may be a blip (persist.points = 3, persist.max_wait = 1h)"]');
INSERT INTO "state" VALUES('lapse','pulse',NULL,NULL,'1767614610.0');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''lapsing'')',NULL,1767614700.0,'[1767614400.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/lapsing',NULL,NULL,'{"channels":{"chat":[true,18,"a15"]},"expired":null}');
INSERT INTO "state" VALUES('common_cause/size','a8@1767614400',NULL,NULL,'1');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''zone-1'')',NULL,1767614710.0,'[1767614410.0,0,3]');
INSERT INTO "state" VALUES('cooldown','(''rule-3'', ''default'', ''key'', ''zone-2'')',NULL,1767614710.0,'[1767614410.0,0,3]');
INSERT INTO "state" VALUES('_words','7:default/zone-1',NULL,1775390600.0,'{"channels":{"chat":[true,22,"a8"]},"expired":null}');
INSERT INTO "state" VALUES('_words','7:default/zone-2',NULL,NULL,'{"channels":{"chat":[true,23,"a9"]},"expired":null}');
INSERT INTO "state" VALUES('_timers','lapse/pulse',NULL,NULL,'1767614610.0');
INSERT INTO "state" VALUES('_delayed','7:default/zone-1',NULL,NULL,'{"id":"a8","source":"default","dedup_key":"zone-1","title":"zone-1 is broken","severity":3,"kind":"sample","opened_at":1767614400.0,"last_seen":1767614400.0,"tags":{"zone":"garage","burst":"true"},"rule":"rule-3","state":"resolved","closed_at":1767614600.0,"gathering":{"id":"common_cause/a8@1767614400","name":"garage","by":"common_cause"},"told_at":1767614410.0,"told_severity":3,"number":8,"sent_severity":3,"told":{"chat":[3,0,false]},"added_tags":{"burst":"true"},"notes":{"persist":true,"burst":true,"dedup":[1767614400.0,3],"common_cause":"a8@1767614400"},"timers":{"common_cause":1767614660.0}}');
INSERT INTO "state" VALUES('common_cause/deadlines','recovering/a8@1767614400',NULL,1767614660.0,'1767614660.0');
INSERT INTO "state" VALUES('common_cause/recovering/a8@1767614400','a8',NULL,NULL,'["default","zone-1"]');
INSERT INTO "state" VALUES('_timers','_recovery/7:default/zone-1',NULL,NULL,'1767614660.0');
INSERT INTO "state" VALUES('_timers','common_cause/recovering/a8@1767614400',NULL,NULL,'1767614610.0');
CREATE TABLE tallies (
	hour INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	PRIMARY KEY (hour, source, rule, verdict, "by")
);
INSERT INTO "tallies" VALUES(491004,'system-watch','rule-3','passed','',1);
INSERT INTO "tallies" VALUES(491004,'default','rule-2','passed','',1);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','held','silence',1);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','passed','',6);
INSERT INTO "tallies" VALUES(491004,'default','rule-1','passed','',2);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','held','common_cause',3);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','held','similar',1);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','held','dependency',1);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','held','persist',1);
INSERT INTO "tallies" VALUES(491004,'default','rule-3','merged','dedup',1);
CREATE INDEX alerts_closed_at ON alerts (closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX alerts_dedup_key ON alerts (dedup_key);
CREATE INDEX alerts_gathering ON alerts (gathering) WHERE gathering IS NOT NULL;
CREATE INDEX alerts_held_on ON alerts (held_on) WHERE held_on IS NOT NULL;
CREATE INDEX alerts_state ON alerts (state, severity, number, acknowledged, held_by);
CREATE INDEX audit_alert ON audit (alert);
CREATE INDEX audit_at ON audit (at);
CREATE INDEX deliveries_at ON deliveries (at);
CREATE INDEX deliveries_notification ON deliveries (notification);
CREATE INDEX events_alert ON events (alert, at);
CREATE INDEX events_at ON events (at);
CREATE INDEX mentions_at ON mentions (at);
CREATE INDEX notifications_at ON notifications (at);
COMMIT;
