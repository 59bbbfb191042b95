//! Chinese, Japanese and Korean.
//!
//! The longest listed word wins. So a harmless word is listed if it holds a telling one, as
//! 키워드 (keyword) holds 키 (key).

use super::{Glossary, Order};

/// In simplified and traditional characters.
pub(super) const CHINESE: &str = "
    password: 密码 密碼 口令; secret key: 密钥 密鑰 秘钥 秘鑰 金鑰 密匙; private key: 私钥 私鑰 私密金鑰;
    public key: 公钥 公鑰 公开密钥 公開金鑰 公共密钥; primary key: 主键 主鍵; foreign key: 外键 外鍵;
    key: 键 鍵; keyword: 关键字 关键词 關鍵字 關鍵詞; cryptography: 密码学 密碼學; token: 令牌 權杖;
    secret: 机密 機密 秘密; credential: 凭据 憑據; access token: 访问凭证 调用凭证 登录凭证 授权凭证;
    ticket: 凭证 票据; certificate: 证书 證書 憑證; signature: 签名 簽名 簽章; salt: 盐值 鹽值; hash: 哈希 雜湊;
    verification code: 验证码 驗證碼; otp: 动态码 动态口令 一次性密码; authorization code: 授权码 授權碼;
    activation code: 激活码 啟用碼; recovery code: 恢复码 復原碼; security code: 安全码 安全碼;
    access code: 访问码 提取码; recovery phrase: 助记词 助記詞; security answer: 密保答案;
    connection string: 连接字符串 连接串 連線字串; session: 会话 會話; access: 访问 訪問 存取;
    security: 安全; authentication: 认证 認證 鉴权 鑑權 身份验证 身分驗證; authorization: 授权 授權;
    encrypted: 加密 密文; plaintext: 明文; private: 私有; public: 公开 公開; unique: 唯一;
    page: 分页 分頁 翻页 页 頁; next page: 下一页 下一頁; cursor: 游标 游標; idempotency: 幂等 冪等;
    input: 输入 輸入; output: 输出 輸出;
    card number: 卡号 卡號; bank card number: 银行卡号 銀行卡號; credit card: 信用卡; bank card: 银行卡 銀行卡;
    loyalty card number: 会员卡号 會員卡號; bank account number: 银行账号 银行帐号 銀行帳號 收款账号;
    account: 账号 帐号 账户 帐户 帳號 帳戶 賬號; bank: 银行 銀行; payment: 支付 付款;
    national id: 身份证 身份證 身分證; identity document: 证件 證件; passport: 护照 護照;
    ssn: 社保号 社保卡号 社会保障号; driver license: 驾驶证 驾照 駕照; tax id: 税号 稅號;
    user: 用户 用戶 使用者 会员 會員; customer: 客户 客戶; client: 客户端 用戶端; employee: 员工 員工;
    company: 公司 企业 企業; application: 应用 應用; api: 接口; admin: 管理员 管理員; device: 设备 裝置;
    database: 数据库 資料庫; username: 用户名 用戶名;
    email: 邮箱 郵箱 电子邮件 電子郵件; phone: 手机 手機 电话 電話; address: 地址 住址; birthday: 生日 出生日期;
    legal person name: 姓名; name: 名称 名稱 名; number: 号码 號碼 号 號 字號; id: 编号 編號 标识 標識 识别码 識別碼;
    code: 代码 代碼 编码 編碼 码 碼; type: 类型 類型 类别; date: 日期; time: 时间 時間; expiry: 有效期 过期 過期;
    length: 长度 長度; count: 数量 數量 次数 次數 个数 总数 数 數; limit: 上限 限制; policy: 策略 政策;
    rule: 规则 規則; status: 状态 狀態; format: 格式; version: 版本; hint: 提示; description: 描述 说明 說明;
    link: 链接 連結; path: 路径 路徑; strength: 强度 強度 复杂度; setting: 配置; method: 方式;
    value: 值; string: 字符串 字串; content: 内容 內容; information: 信息 資訊; detail: 详情 詳情; error: 错误 錯誤;
    masked: 脱敏 掩码 遮罩; last digit: 后四位 後四碼 尾号; new: 新; old: 旧 舊 原; current: 当前 目前; confirm: 确认 確認;
    whether: 是否 有无 有沒有;
    login: 登录 登陆 登入 登錄; logout: 登出 退出登录 退出登陆 注销登录 退出 注销; register: 注册 註冊;
    create: 创建 新建 建立 創建; generate: 生成 產生; issue: 申请 申請 颁发 签发; add: 添加 新增;
    get: 获取 獲取 取得 查询 查詢 查看 读取; list: 列表 列出 清單; find: 搜索 搜尋; download: 下载 下載;
    export: 导出 匯出 導出; import: 导入 匯入; upload: 上传 上傳; update: 更新 修改 更改 编辑 編輯 變更;
    set: 设置 設置; save: 保存 儲存; reset: 重置 重设 重設; refresh: 刷新; recover: 找回; forgot: 忘记 忘記;
    rotate: 轮换 輪替 重新生成; delete: 删除 刪除 移除; revoke: 撤销 撤銷 吊销; disable: 禁用 停用;
    enable: 启用 啟用; cancel: 取消; verify: 验证 驗證 校验 检查; send: 发送 發送; bind: 绑定 綁定; unbind: 解绑;
    must: 必须 必須 必填 不能; your: 您的 你的;
    : 的 用于 用於 请输入 請輸入 请 請";

pub(super) const JAPANESE: &str = "
    password: パスワード 合言葉; passphrase: パスフレーズ; passcode: パスコード; pin: 暗証番号;
    key: キー; private key: 秘密鍵 プライベートキー; public key: 公開鍵 パブリックキー; primary key: 主キー;
    encryption key: 暗号鍵 暗号化キー 共通鍵; keyword: キーワード; keyboard: キーボード; cookie: クッキー;
    token: トークン; secret: シークレット; credential: 認証情報 資格情報 クレデンシャル;
    certificate: 証明書; signature: 署名; hash: ハッシュ; code: コード; record: レコード; barcode: バーコード;
    verification code: 確認コード; otp: ワンタイムパスワード ワンタイムコード; recovery: リカバリー リカバリ;
    backup: バックアップ; connection string: 接続文字列; session: セッション; access: アクセス;
    security: セキュリティ; authentication: 認証; authorization: 認可; encrypted: 暗号化; license: ライセンス;
    refresh: リフレッシュ; page: ページ ページング ページネーション; next: 次; continuation: 継続; sort: ソート;
    card: カード; credit: クレジット; bank account: 口座; account: アカウント; passport: パスポート 旅券;
    national id: マイナンバー 個人番号; driver license: 運転免許証 免許証; ssn: 基礎年金番号;
    user: ユーザー ユーザ; client: クライアント; customer: 顧客; application: アプリ アプリケーション;
    admin: 管理者; device: デバイス; email: メール メールアドレス; address: 住所 アドレス; birthday: 生年月日 誕生日;
    legal person name: 氏名; name: 名前; number: 番号; id: 識別子; type: 種別 種類 タイプ; date: 日付 日時;
    expiry: 有効期限 期限; length: 長さ 桁数 文字数; count: 回数 件数; policy: ポリシー; rule: ルール;
    status: 状態 ステータス; hint: ヒント; description: 説明; link: リンク; value: 値; string: 文字列;
    information: 情報; masked: マスク; last digit: 桁; flag: 有無 フラグ かどうか 要否;
    login: ログイン サインイン; logout: ログアウト サインアウト; register: 登録 サインアップ;
    create: 作成; issue: 発行; add: 追加; get: 参照 照会; list: 一覧; find: 検索; download: ダウンロード;
    export: エクスポート; import: インポート; update: 変更 編集; set: 設定; reset: リセット 再設定;
    rotate: 再発行 再生成 ローテーション; delete: 削除; revoke: 失効; disable: 無効化; enable: 有効化;
    verify: 検証; send: 送信;
    : 指定 用 使用";

pub(super) const KOREAN: &str = "
    password: 비밀번호 패스워드 암호 비번; key: 키; secret key: 비밀키 시크릿키; private key: 개인키;
    public key: 공개키; primary key: 기본키; foreign key: 외래키; encryption key: 암호화키 암호키;
    keyword: 키워드; keyboard: 키보드; cookie: 쿠키; package: 패키지; cryptocurrency: 암호화폐;
    token: 토큰; secret: 시크릿 비밀; credential: 자격증명 인증정보; certificate: 인증서; signature: 서명;
    hash: 해시; code: 코드; verification code: 인증번호; otp: 일회용비밀번호; pin: 핀번호; recovery: 복구;
    connection string: 연결문자열; session: 세션; access: 액세스 엑세스 접근; security: 보안;
    authentication: 인증; authorization: 인가; encrypted: 암호화; license: 라이선스; service: 서비스;
    refresh: 리프레시 갱신; page: 페이지 페이징; next: 다음; sort: 정렬; unique: 고유;
    card: 카드; credit: 신용; bank account: 계좌; bank: 은행; account: 계정; payment: 결제; passport: 여권;
    national id: 주민등록번호 주민번호 외국인등록번호; driver license: 운전면허 운전면허증;
    user: 사용자 회원 유저; client: 클라이언트; customer: 고객; application: 앱 애플리케이션; admin: 관리자;
    device: 기기 디바이스; email: 이메일; phone: 전화 휴대폰 휴대전화 핸드폰; address: 주소; birthday: 생년월일 생일;
    legal person name: 성명; name: 이름 명; number: 번호; id: 아이디 식별자; type: 유형 타입 종류 구분;
    date: 날짜 일자 일시; time: 시간; expiry: 만료 유효기간; length: 길이; count: 개수 횟수 수; policy: 정책;
    rule: 규칙; status: 상태; hint: 힌트; description: 설명; link: 링크; value: 값; string: 문자열;
    information: 정보; masked: 마스킹; new: 새 신규; old: 기존; current: 현재; confirm: 확인; flag: 여부 유무;
    login: 로그인; logout: 로그아웃; register: 회원가입 가입 등록; create: 생성; issue: 발급; add: 추가;
    get: 조회; list: 목록; find: 검색; download: 다운로드; export: 내보내기; update: 수정 변경; set: 설정;
    save: 저장; reset: 재설정 초기화; recover: 찾기; rotate: 재발급 재생성; delete: 삭제 탈퇴; revoke: 폐기;
    disable: 비활성화; enable: 활성화; cancel: 취소; verify: 검증; send: 전송 발송;
    : 의 을 를 은 는 이 가 에서 된 한 할 받은 입니다 합니다 한다 하기 입력 필수";

/// Only words that are no word of another language, and no initials.
pub(super) static PINYIN: Glossary = Glossary {
    order: Order::HeadLast,
    endings: &[],
    compounds: true,
    entries: "
        password: mi_ma kouling; secret key: miyao miyue; private key: siyao; public key: gongyao;
        token: lingpai; verification code: yanzhengma yan_zheng_ma;
        national id: shenfenzheng shen_fen_zheng sfzh sfzhm; national id number: shenfenzhenghao;
        bank card number: yinhangkahao; card number: kahao; passport: huzhao; number: haoma ?hao;
        user: yonghu; account: zhanghao; phone: shouji shoujihao dianhua; email: youxiang;
        type: leixing; time: shijian; length: changdu; policy: celue; rule: guize; status: zhuangtai;
        strength: qiangdu; page: fenye; whether: shifou;
        login: denglu; logout: dengchu tuichu; register: zhuce; create: chuangjian; get: huoqu chaxun;
        update: xiugai; reset: chongzhi; delete: shanchu; export: daochu",
};
