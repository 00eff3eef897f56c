PRAGMA user_version = 10;
BEGIN TRANSACTION;
CREATE TABLE audiences (  -- the totals of the documents that have each list of readers
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        readers BLOB NOT NULL,
        documents INTEGER NOT NULL,
        passages INTEGER NOT NULL
    );
INSERT INTO "audiences" VALUES('globex','default',X'0A07757365723A626F',1,1);
CREATE TABLE awaited (  -- recordings' documents that a job is to give their words
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        job_id TEXT NOT NULL,
        is_new INTEGER NOT NULL,  -- then it goes if the job is cancelled
        attempts INTEGER NOT NULL,  -- to take it up, since it last got on
        PRIMARY KEY (organisation, collection, document_id),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
CREATE TABLE barred (  -- documents that were deleted while a job ran
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        document_id TEXT NOT NULL,
        PRIMARY KEY (job_id, document_id)
    );
CREATE TABLE claims (  -- names and ids that a running job has been given
        organisation TEXT NOT NULL,
        job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name TEXT NOT NULL,
        file TEXT NOT NULL,
        source TEXT,  -- NULL for a line
        fingerprint TEXT
    );
CREATE TABLE collections (
        organisation TEXT NOT NULL,
        name TEXT NOT NULL,
        documents INTEGER NOT NULL,
        passages INTEGER NOT NULL, readers BLOB,
        PRIMARY KEY (organisation, name)
    );
INSERT INTO "collections" VALUES('acme','default',1,1,NULL);
INSERT INTO "collections" VALUES('acme','calls',1,1,NULL);
INSERT INTO "collections" VALUES('globex','default',1,1,NULL);
INSERT INTO "collections" VALUES('globex','fares',1,1,X'0A07757365723A626F');
CREATE TABLE custody (  -- apart from documents, whose rows are slow to read past their content
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        alias TEXT,  -- the id that other people see; NULL until the migration is completed
        source TEXT,  -- the name under which its file was sent
        owner TEXT NOT NULL DEFAULT '',  -- the user who sent it, if any in particular
        readers BLOB,
        fingerprint TEXT,  -- of its file's bytes
        added_at REAL NOT NULL DEFAULT 0,  -- in Unix time; a replacement or a move keeps it
        mistagged TEXT, reading INTEGER NOT NULL DEFAULT 0,  -- a random mark, while the index may have other readers than these
        PRIMARY KEY (organisation, collection, id),
        FOREIGN KEY (organisation, collection, id) REFERENCES documents ON DELETE CASCADE
    );
INSERT INTO "custody" VALUES('acme','default','manager','manager',NULL,'ada',NULL,NULL,1.79869569363733768467e+09,NULL,3);
INSERT INTO "custody" VALUES('acme','calls','call.vtt','call.vtt','call.vtt','ada',NULL,'e11939d2f9d7caf130c41319dcbd0041577ee6f8508b91b484adc81a60d9c45d',1.79869569386586546904e+09,NULL,3);
INSERT INTO "custody" VALUES('globex','default','127.0.0.1:44609/light.md','127.0.0.1:44609/light.md','127.0.0.1:44609/light.md','f77e3d48',X'0A07757365723A626F','bd39d94905e6b250e1ee022e0e3bf440776ccac2be24e41b3dab0c264013b6ca',1.7986956999170134068e+09,NULL,3);
INSERT INTO "custody" VALUES('globex','fares','fares.csv','fares.csv','fares.csv','bo',NULL,'79ed601edbd98c1a05ec6cbdaac3e8683042a79e9e13522a04e8e6d995bebe2a',1798695700.01552,NULL,3);
CREATE TABLE documents (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        version TEXT NOT NULL,
        record BLOB NOT NULL,  -- a ponder.v1.Document without its text, cues and outline
        content BLOB NOT NULL, file TEXT,  -- another with only those
        PRIMARY KEY (organisation, collection, id)
    );
INSERT INTO "documents" VALUES('acme','default','manager','a68fbc6dc9b16164cd716a53',X'0A076D616E61676572120764656661756C741A074E6F7469636573280142250A110A047965617212091100000000002C9E400A100A046B696E6412081A066E6F746963654801520C088DD6D7D90610A0C6CEAF02',X'226553696E63652074686520737072696E6720666C6F6F642C20746865206D616E61676572206F662074686520686172626F757220686173206265656E20496C73652056617267612C206120636976696C20656E67696E6565722066726F6D2042657267656E2E62081A060A0410651801',NULL);
INSERT INTO "documents" VALUES('acme','calls','call.vtt','c24df7cff292b01e5f9e49d9',X'0A0863616C6C2E767474120563616C6C731A0463616C6C2802320863616C6C2E7674743A0463616C6C4801520C088DD6D7D90610A8C4E29C03',X'2231426F20456B3A204472656467696E672061742056617264C3B82077696C6C20636F73742034302C303030206575726F732E5A110A0F10C8C93318E8E8332205426F20456B62111A0F0A0D103018012A05426F20456B3007','call.vtt');
INSERT INTO "documents" VALUES('globex','default','127.0.0.1:44609/light.md','a61fd989d147ec618cd511d3',X'0A183132372E302E302E313A34343630392F6C696768742E6D64120764656661756C741A056C69676874280132183132372E302E302E313A34343630392F6C696768742E6D644801520C0893D6D7D9061098D0F9B40392011F687474703A2F2F3132372E302E302E313A34343630392F6C696768742E6D64',X'22204F6D6172205265796573206B6565707320746865206C69676874686F7573652E620C0A0210201A060A0410201801','127.0.0.1:44609/light.md');
INSERT INTO "documents" VALUES('globex','fares','fares.csv','a018f3a14b09d4fd409a698c',X'0A0966617265732E637376120566617265731A0566617265732801320966617265732E6373764801520B0894D6D7D90610C084A807',X'22377C20526F7574653A204E6F727468207C20466172653A203132207C0A7C20526F7574653A20536F757468207C20466172653A203330207C622F0A021037120210371A0E0A04101B18030A06081C1037180322151205526F7574651204466172651A02001C22020203','fares.csv');
CREATE TABLE files (  -- those whose documents are all as they left them
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        name TEXT NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (organisation, collection, name)
    );
INSERT INTO "files" VALUES('acme','calls','call.vtt','3b796a685851c2aad21a0848');
INSERT INTO "files" VALUES('globex','default','127.0.0.1:44609/light.md','2361ee29a7ad5f63b374473a');
INSERT INTO "files" VALUES('globex','fares','fares.csv','a16c61a4a728952293a6ee3b');
CREATE TABLE former (  -- documents that were deleted or moved, as custody had them
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        alias TEXT,
        file TEXT,  -- this and the source follow the file when it moves
        source TEXT,
        owner TEXT NOT NULL DEFAULT '',
        readers BLOB,
        successor TEXT,  -- the id that it has moved to
        record BLOB  -- a ponder.v1.Document with only its id and source
    );
INSERT INTO "former" VALUES('acme','default','kitchen','kitchen',NULL,NULL,'ada',NULL,NULL,X'0A076B69746368656E3200');
INSERT INTO "former" VALUES('acme','default','workshop','workshop',NULL,NULL,'ada',NULL,NULL,X'0A08776F726B73686F703200');
INSERT INTO "former" VALUES('acme','default','cellar','cellar',NULL,NULL,'ada',NULL,NULL,X'0A0663656C6C61723200');
INSERT INTO "former" VALUES('acme','default','garden','garden',NULL,NULL,'ada',NULL,NULL,X'0A0667617264656E3200');
INSERT INTO "former" VALUES('acme','default','laundry','laundry',NULL,NULL,'ada',NULL,NULL,X'0A076C61756E6472793200');
INSERT INTO "former" VALUES('acme','default','stable','stable',NULL,NULL,'ada',NULL,NULL,X'0A06737461626C653200');
INSERT INTO "former" VALUES('acme','default','dairy','dairy',NULL,NULL,'ada',NULL,NULL,X'0A0564616972793200');
INSERT INTO "former" VALUES('acme','default','bakery','bakery',NULL,NULL,'ada',NULL,NULL,X'0A0662616B6572793200');
INSERT INTO "former" VALUES('acme','default','library','library',NULL,NULL,'ada',NULL,NULL,X'0A076C6962726172793200');
INSERT INTO "former" VALUES('acme','default','forge','forge',NULL,NULL,'ada',NULL,NULL,X'0A05666F7267653200');
INSERT INTO "former" VALUES('acme','default','mill','mill',NULL,NULL,'ada',NULL,NULL,X'0A046D696C6C3200');
INSERT INTO "former" VALUES('acme','default','boathouse','boathouse',NULL,NULL,'ada',NULL,NULL,X'0A09626F6174686F7573653200');
INSERT INTO "former" VALUES('acme','default','office','office',NULL,NULL,'ada',NULL,NULL,X'0A066F66666963653200');
INSERT INTO "former" VALUES('acme','default','crane','crane',NULL,NULL,'ada',NULL,NULL,X'0A056372616E653200');
INSERT INTO "former" VALUES('acme','default','gate','gate',NULL,NULL,'ada',NULL,NULL,X'0A04676174653200');
INSERT INTO "former" VALUES('acme','default','shed','shed',NULL,NULL,'ada',NULL,NULL,X'0A04736865643200');
CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        held_until REAL NOT NULL,  -- on the monotonic clock
        ended_at REAL,  -- in Unix time
        record BLOB NOT NULL  -- a ponder.v1.Job
    , owner TEXT NOT NULL DEFAULT '');
INSERT INTO "jobs" VALUES('baad604634774643995d428a541b3998','acme','default',3791.617827828,1.79869569364111971856e+09,X'0A20626161643630343633343737343634333939356434323861353431623339393810031A0764656661756C7420012801320D0A076D616E6167657210011801','ada');
INSERT INTO "jobs" VALUES('4fe6bf1b53fb435f9e2f1151aa2f6b24','acme','calls',3791.84591898,1.7986956938692305088e+09,X'0A20346665366266316235336662343335663965326631313531616132663662323410031A0563616C6C732001280132180A0863616C6C2E76747410011801220863616C6C2E76747442100A0863616C6C2E767474100318012001','ada');
INSERT INTO "jobs" VALUES('524dcaae7ded48e69d5dd33488cea41e','acme','default',3791.950411463,1.79869569397371912005e+09,X'0A20353234646361616537646564343865363964356464333334383863656134316510031A0764656661756C7420102810320D0A076B69746368656E10011801320E0A08776F726B73686F7010011801320C0A0663656C6C617210011801320C0A0667617264656E10011801320D0A076C61756E64727910011801320C0A06737461626C6510011801320B0A05646169727910011801320C0A0662616B65727910011801320D0A076C69627261727910011801320B0A05666F72676510011801320A0A046D696C6C10011801320F0A09626F6174686F75736510011801320C0A066F666669636510011801320B0A056372616E6510011801320A0A046761746510011801320A0A047368656410011801','ada');
INSERT INTO "jobs" VALUES('73769beceda4471a93ac1d5f4cd1708e','globex','default',3797.89803678,1.79869569992132234573e+09,X'0A20373337363962656365646134343731613933616331643566346364313730386510031A0764656661756C742001280132380A183132372E302E302E313A34343630392F6C696768742E6D641001180122183132372E302E302E313A34343630392F6C696768742E6D6442200A183132372E302E302E313A34343630392F6C696768742E6D64100318012001','f77e3d48');
INSERT INTO "jobs" VALUES('def388c108a24f4c9d44337061e8ba0c','globex','fares',3797.994444931,1.79869570001775598523e+09,X'0A20646566333838633130386132346634633964343433333730363165386261306310031A05666172657320012801321A0A0966617265732E63737610011801220966617265732E63737642110A0966617265732E637376100318012001','bo');
CREATE TABLE labels (  -- what a listing finds and sorts a document by
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        id TEXT NOT NULL,
        public_id TEXT,  -- NULL until the migration is completed
        title TEXT,  -- this and the next three are folded
        name TEXT,  -- its public id, less any alias of a folder
        file_name TEXT,
        path TEXT,  -- its id, where other people are not shown that
        day TEXT,
        updated TEXT,  -- in microseconds, padded to sort as text
        PRIMARY KEY (organisation, collection, id),
        FOREIGN KEY (organisation, collection, id) REFERENCES documents ON DELETE CASCADE
    );
INSERT INTO "labels" VALUES('acme','default','manager','manager','notices','manager','manager','','','00001798695693636724');
INSERT INTO "labels" VALUES('acme','calls','call.vtt','call.vtt','call','call.vtt','call.vtt','','','00001798695693865641');
INSERT INTO "labels" VALUES('globex','default','127.0.0.1:44609/light.md','127.0.0.1:44609/light.md','light','127.0.0.1:44609/light.md','light.md','','','00001798695699916351');
INSERT INTO "labels" VALUES('globex','fares','fares.csv','fares.csv','fares','fares.csv','fares.csv','','','00001798695700015336');
CREATE TABLE occasion_tags (  -- what a filter may ask of one, as the index has it
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        day TEXT NOT NULL,
        tag TEXT NOT NULL,
        speaker TEXT,  -- whom the tag stands for
        FOREIGN KEY (organisation, collection, document_id, day)
            REFERENCES occasions ON DELETE CASCADE
    );
INSERT INTO "occasion_tags" VALUES('acme','calls','call.vtt','','b25bd1ee52401b247aa9',NULL);
INSERT INTO "occasion_tags" VALUES('acme','calls','call.vtt','','e967ade0c96abd6b69ec',NULL);
INSERT INTO "occasion_tags" VALUES('acme','calls','call.vtt','','2b71678d271c8f6a3f05','Bo Ek');
INSERT INTO "occasion_tags" VALUES('acme','calls','call.vtt','','4b9ad6d6a474ccc4a3d5','Bo Ek');
INSERT INTO "occasion_tags" VALUES('acme','calls','call.vtt','','0d2f6085146943c46f76','Bo Ek');
CREATE TABLE occasions (  -- a document's days
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        day TEXT NOT NULL,  -- empty where people speak on no known day
        is_meeting INTEGER NOT NULL,
        PRIMARY KEY (organisation, collection, document_id, day),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    ) WITHOUT ROWID;
INSERT INTO "occasions" VALUES('acme','calls','call.vtt','',1);
CREATE TABLE originals (
        number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used twice, so no download mixes files
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        content BLOB NOT NULL,  -- one part
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
INSERT INTO "originals" VALUES(1,'acme','calls','call.vtt',X'5745425654540A0A30303A31343A30352E303030202D2D3E2030303A31343A30392E3030300A426F20456B3A204472656467696E672061742056617264C3B82077696C6C20636F73742034302C303030206575726F732E0A');
INSERT INTO "originals" VALUES(2,'globex','default','127.0.0.1:44609/light.md',X'4F6D6172205265796573206B6565707320746865206C69676874686F7573652E');
INSERT INTO "originals" VALUES(3,'globex','fares','fares.csv',X'526F7574652C466172650A4E6F7274682C31320A536F7574682C33300A');
CREATE TABLE passages (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        position INTEGER NOT NULL,  -- in its document, from 0
        record BLOB NOT NULL,  -- a ponder.v1.Passage
        PRIMARY KEY (organisation, id)
    );
INSERT INTO "passages" VALUES('acme','5f09ceb42add5902ebf5511d','default','manager',0,X'0A1835663039636562343261646435393032656266353531316412076D616E616765721A0764656661756C7422074E6F74696365732A6553696E63652074686520737072696E6720666C6F6F642C20746865206D616E61676572206F662074686520686172626F757220686173206265656E20496C73652056617267612C206120636976696C20656E67696E6565722066726F6D2042657267656E2E486550019201250A110A047965617212091100000000002C9E400A100A046B696E6412081A066E6F74696365B201060A0410651801');
INSERT INTO "passages" VALUES('acme','b7397a2f4160e7e6863f1d71','calls','call.vtt',0,X'0A18623733393761326634313630653765363836336631643731120863616C6C2E7674741A0563616C6C73220463616C6C2A31426F20456B3A204472656467696E672061742056617264C3B82077696C6C20636F73742034302C303030206575726F732E483050025A0863616C6C2E767474720463616C6C78C8C9338001E8E8338A0105426F20456B9A01110A0F10C8C93318E8E8332205426F20456BB2010F0A0D103018012A05426F20456B3007');
INSERT INTO "passages" VALUES('globex','67563838163ea7d6404bf8e8','default','127.0.0.1:44609/light.md',0,X'0A1836373536333833383136336561376436343034626638653812183132372E302E302E313A34343630392F6C696768742E6D641A0764656661756C7422056C696768742A204F6D6172205265796573206B6565707320746865206C69676874686F7573652E482050015A183132372E302E302E313A34343630392F6C696768742E6D64B201060A0410201801CA011F687474703A2F2F3132372E302E302E313A34343630392F6C696768742E6D64');
INSERT INTO "passages" VALUES('globex','2ff8d7a29f01979ddf1bc63b','fares','fares.csv',0,X'0A18326666386437613239663031393739646466316263363362120966617265732E6373761A056661726573220566617265732A377C20526F7574653A204E6F727468207C20466172653A203132207C0A7C20526F7574653A20536F757468207C20466172653A203330207C483750015A0966617265732E637376B2010E0A04101B18030A06081C10371803');
CREATE TABLE profiles (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        profile BLOB NOT NULL,  -- a ponder.v1.Profile
        PRIMARY KEY (organisation, collection),
        FOREIGN KEY (organisation, collection) REFERENCES collections ON DELETE CASCADE
    );
INSERT INTO "profiles" VALUES('acme','calls',X'0A0563616C6C731A0543616C6C7332130A0764696767696E6712086472656467696E67');
CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "properties" VALUES('embedder','sentence-transformers/all-MiniLM-L6-v2');
INSERT INTO "properties" VALUES('dimensions','384');
INSERT INTO "properties" VALUES('generation','0');
CREATE TABLE recording_parts (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        number INTEGER NOT NULL,  -- from 0
        content BLOB NOT NULL,
        PRIMARY KEY (organisation, collection, fingerprint, number),
        FOREIGN KEY (organisation, collection, fingerprint) REFERENCES recordings ON DELETE CASCADE
    );
CREATE TABLE recordings (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        job_id TEXT,  -- that is storing it, and has yet to write its document
        kept_until REAL NOT NULL,  -- in Unix time, even with no document
        PRIMARY KEY (organisation, collection, fingerprint)
    );
CREATE TABLE source_files (
        organisation TEXT NOT NULL,
        source_id TEXT NOT NULL,
        name TEXT NOT NULL,  -- under which it is sent
        status TEXT NOT NULL,
        record BLOB NOT NULL,  -- a KnownFile, as JSON
        PRIMARY KEY (organisation, source_id, name),
        FOREIGN KEY (organisation, source_id) REFERENCES sources ON DELETE CASCADE
    );
INSERT INTO "source_files" VALUES('globex','f77e3d48','127.0.0.1:44609/index.html','skipped',X'7B2270617468223A2022696E6465782E68746D6C222C2022737461747573223A2022736B6970706564222C202276657273696F6E223A2022222C202266696E6765727072696E74223A2022222C2022726561736F6E223A202249742061736B73206E6F7420746F20626520696E64657865642E222C20226162696C6974696573223A2022222C202269735F61736B65645F666F72223A2066616C73652C202263726173686573223A20302C20226E6F7465223A207B7D7D');
INSERT INTO "source_files" VALUES('globex','f77e3d48','127.0.0.1:44609/light.md','indexed',X'7B2270617468223A20226C696768742E6D64222C2022737461747573223A2022696E6465786564222C202276657273696F6E223A202262643339643934393035653662323530653165653032326530653362663434303737366363616332626532346534316233646162306332363430313362366361222C202266696E6765727072696E74223A202262643339643934393035653662323530653165653032326530653362663434303737366363616332626532346534316233646162306332363430313362366361222C2022726561736F6E223A2022222C20226162696C6974696573223A2022222C202269735F61736B65645F666F72223A2066616C73652C202263726173686573223A20302C20226E6F7465223A207B2265746167223A20225C22626433396439343930356536623235306531656530323265306533626634343037373663636163326265323465343162336461623063323634303133623663615C22222C202275726C223A2022687474703A2F2F3132372E302E302E313A34343630392F6C696768742E6D64227D7D');
CREATE TABLE sources (
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        place TEXT NOT NULL,  -- a digest of what makes it the same source
        added_by TEXT NOT NULL,
        record BLOB NOT NULL,  -- a ponder.v1.Source with only what was given of it
        sealed BLOB,  -- its credentials, encrypted
        is_owners INTEGER NOT NULL,
        syncs BLOB NOT NULL,  -- another with only its last syncs
        mark TEXT NOT NULL DEFAULT '',  -- such as the commit that was last synced whole
        due_at REAL NOT NULL DEFAULT 0,  -- in Unix time
        drops_missing INTEGER NOT NULL DEFAULT 0,  -- in the next sync
        lease TEXT,  -- of the sync under way
        held_until REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (organisation, id)
    );
INSERT INTO "sources" VALUES('globex','f77e3d48','default','8b37c7285bfeaf9b4abb453f0ec475d504bf306fb004a10ca51f4573d679137a','bo',X'0A08663737653364343810031A17687474703A2F2F3132372E302E302E313A34343630392F220764656661756C7442090A07757365723A626F50E0A80158E807',X'9D5528CD92B1F7B29B57B7D128C09AB0F123E73C9381302BB5FC10B8E4461FB2F69756BD2385E767BC27D0FAE4501078CC93',0,X'8201100A0C0893D6D7D90610D0AAAEB80310018A01100A0C0893D6D7D90610D0AAAEB8031001','',1.798717299923535347e+09,0,NULL,3857.641765876);
CREATE TABLE staged (  -- as passages, for the next index
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        record BLOB NOT NULL,
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
CREATE TABLE stretches (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        number INTEGER NOT NULL,  -- from 0
        record BLOB NOT NULL,  -- a ponder.v1.Stretch
        PRIMARY KEY (organisation, collection, fingerprint, number),
        FOREIGN KEY (organisation, collection, fingerprint) REFERENCES recordings ON DELETE CASCADE
    );
CREATE TABLE typed_tables (
        organisation TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        number INTEGER NOT NULL,  -- in its document, from 0
        start INTEGER NOT NULL,  -- this and the next are offsets in the document's text
        stop INTEGER NOT NULL,
        is_sheet INTEGER NOT NULL,
        is_searched INTEGER NOT NULL,  -- whether passages cover it to its end
        folder TEXT NOT NULL,  -- of its document's id
        facets BLOB NOT NULL,  -- a ponder.v1.Document with only what a filter may ask of it
        record BLOB NOT NULL,  -- a ponder.v1.TypedTable
        image BLOB NOT NULL,  -- its cells, as a database of their own, compressed
        PRIMARY KEY (organisation, collection, document_id, number),
        FOREIGN KEY (organisation, collection, document_id) REFERENCES documents ON DELETE CASCADE
    );
INSERT INTO "typed_tables" VALUES('globex','fares','fares.csv',0,0,55,1,1,'',X'2801',X'2837320F0A05526F757465100130023802580532220A04466172651002300238024002490000000000002840510000000000003E40580238024001',X'78010B0EF4C92C495548CB2FCA4D2C513066606160646470505060800066280DA29880980589CF88C4C6CBE405CA32315B31304F0712A36034048645084433B18B4B4A32360A962426E5A4261667A6A416434866E72057C71057851047271F570588988246898142886B44888E4289219491579A9B945AA4A3505C925854A2A3A0949A97A2A4A390939997AA99CEC82E2E2DCDD8A80A36BC283539BF28A5184A31A1180F1554D0C83354005AEB03349F148B2079F33A03F31BE6EBC3225A463D311A02A32120CCC4C1282EC808ACCBE582F34B4B328C0D9865CC8518C1821C8C0C3C7EF945251986464CD2A0FC8F52AB8F86DD68088C86C0880901003EDD4B51');
CREATE TABLE unsettled (  -- passages that may be in the index, and are not current
        organisation TEXT NOT NULL,
        id TEXT NOT NULL,
        collection TEXT NOT NULL,
        document_id TEXT NOT NULL,
        job_id TEXT,  -- that has reserved it; without one it is a leftover
        held_until REAL NOT NULL DEFAULT 0,  -- by whoever is removing it
        PRIMARY KEY (organisation, id)
    );
CREATE INDEX passages_by_document ON passages (organisation, collection, document_id)
    ;
CREATE INDEX documents_by_file ON documents (organisation, collection, file);
CREATE INDEX originals_by_document ON originals (organisation, collection, document_id);
CREATE INDEX jobs_by_end ON jobs (ended_at);
CREATE INDEX staged_by_document ON staged (organisation, collection, document_id)
    ;
CREATE INDEX custody_by_alias ON custody (organisation, collection, alias, owner, id);
CREATE INDEX custody_by_source ON custody (organisation, collection, source);
CREATE INDEX custody_restricted ON custody (organisation, collection) WHERE readers IS NOT NULL;
CREATE INDEX custody_mistagged ON custody (organisation) WHERE mistagged IS NOT NULL;
CREATE INDEX custody_unmigrated ON custody (organisation) WHERE alias IS NULL;
CREATE INDEX former_by_id ON former (organisation, collection, id);
CREATE INDEX former_by_alias ON former (organisation, collection, alias);
CREATE INDEX former_by_file ON former (organisation, collection, file);
CREATE INDEX former_by_source ON former (organisation, collection, source);
CREATE INDEX former_by_successor ON former (organisation, collection, successor);
CREATE INDEX former_unmigrated ON former (organisation) WHERE alias IS NULL;
CREATE INDEX claims_by_job ON claims (job_id);
CREATE INDEX claims_by_name ON claims (organisation, name);
CREATE INDEX claims_by_source ON claims (organisation, source)
    ;
CREATE INDEX custody_by_reading ON custody (reading, organisation, collection)
    ;
CREATE INDEX sheets_by_collection
        ON typed_tables (organisation, collection, is_sheet, is_searched, document_id, number);
CREATE INDEX sheets_by_folder ON typed_tables
        (organisation, collection, folder, is_sheet, is_searched, document_id, number)
    ;
CREATE INDEX occasions_by_day ON occasions (organisation, collection, day, document_id);
CREATE INDEX meetings_by_day ON occasions (organisation, collection, day, document_id)
        WHERE is_meeting = 1;
CREATE INDEX tags_by_occasion
        ON occasion_tags (document_id, organisation, collection, day, tag);
CREATE INDEX occasions_by_tag ON occasion_tags (organisation, collection, tag, day);
CREATE INDEX custody_by_fingerprint ON custody (organisation, collection, fingerprint);
CREATE INDEX labels_by_title ON labels (organisation, collection, title);
CREATE INDEX labels_by_file_name ON labels (organisation, collection, file_name);
CREATE INDEX labels_by_day ON labels (organisation, collection, day, public_id);
CREATE INDEX labels_by_update ON labels (organisation, collection, updated, public_id);
CREATE INDEX labels_unmigrated ON labels (organisation) WHERE public_id IS NULL;
CREATE INDEX occasions_by_speaker ON occasion_tags (organisation, collection, speaker)
        WHERE speaker IS NOT NULL
    ;
CREATE INDEX source_files_by_status ON source_files (organisation, source_id, status, name)
    ;
CREATE INDEX audiences_by_readers ON audiences (organisation, collection, readers)
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('originals',3);
COMMIT;
