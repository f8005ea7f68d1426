"""Every word that the reader knows. Words only support what a paper's structure shows.

Case and accents do not count. `_` stands for a space, and a final `*` for any ending.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

# Scripts that put no space between words.
UNSPACED = "\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{UNSPACED}]"


def folded(text: str) -> str:
    bare = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return bare.casefold().replace("ł", "l").replace("’", "'").replace("ʼ", "")


class Phrase:
    """A pattern for text that is `folded`. It is long, so it is compiled only once a paper is read."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def search(self, text: str) -> re.Match[str] | None:
        return self._compiled.search(text)

    def begin(self, text: str) -> re.Match[str] | None:
        return self._compiled.match(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._compiled.finditer(text)

    def __contains__(self, word: str) -> bool:
        return bool(self._compiled.fullmatch(folded(word)))


class Words(Phrase):
    def __init__(self, listed: str) -> None:
        # What is left of each in its other forms.
        self.stems = [each[:4] for each in folded(listed).split() if each[3:] or re.match(f"[{UNSPACED}]", each)]
        spaced: list[str] = []
        unspaced: list[str] = []
        for word in sorted(folded(listed).split(), key=len, reverse=True):
            pattern = re.escape(word.removesuffix("*")).replace("_", " ")
            pattern += f"{_LETTER}*" if word.endswith("*") else ""
            (unspaced if re.match(f"[{UNSPACED}]", word) else spaced).append(pattern)
        super().__init__("(?:" + "|".join([f"(?<!{_LETTER})(?:{'|'.join(spaced)})(?!{_LETTER})", *unspaced]) + ")")


# What a numbered or framed thing is called.
QUESTION = Words("""question problem exercise task q qn qu prob ex exo exr exer exercice problème aufgabe übung frage
    übungsaufgabe hausaufgabe präsenzaufgabe ejercicio problema pregunta cuestión esercizio quesito domanda exercício
    questão zadanie zad pytanie задача задание вопрос упражнение завдання opgave vraag oefening uppgift oppgave
    tehtävä feladat úloha příklad soru exercici zadatak naloga cvičení exercițiul άσκηση soal bài câu fråga otázka
    kérdés kysymys subiectul θέμα ερώτηση 문항 题 题目 问题 习题 练习 問 問題 大問 演習 課題 문제""")
PART = Words("part subpart subquestion subproblem subex* subq subtask subprob teilaufgabe apartado inciso item 小問")
VERSION = Words("version* variant* option* opción opciones opção opções opzione gruppe grupa wersja вариант варіант")
SECTION = Words("""section part partie teil abschnitt parte sección seção sezione bloque grupo group część раздел
    часть deel del 部分 部""")
NO_QUESTION = Words("""theorem lemma definition proposition corollary remark example figure fig table step case
    option hint note page week chapter lecture day year version method equation algorithm rule fact claim
    théorème lemme remarque exemple étape cas satz bemerkung beispiel abbildung tabelle schritt fall seite
    teorema lema definición definizione definição figura tabla tabela paso passo caso página pagina twierdzenie
    krok теорема лемма определение пример рис шаг таблица 定理 定义 定義 例 图 図 表""")
SOLUTION = Words("""solution sol soln soluce proof explanation* corrigé correction corr lösung loesung musterlösung
    lösungsvorschlag lösungsskizze lsg beweis solución resolución soluzione svolgimento solução resolução rozwiązanie
    решение доказательство розв'язання oplossing uitwerking lösning løsning ratkaisu megoldás řešení riešenie rješenje
    rešitev soluție rezolvare λύση lời_giải çözüm preuve démonstration demostración dimostrazione demonstração dowód 解
    解答 解析 详解 解説 证 证明 証明 풀이""")
# Those of them that may also set the task, or head a proof that is to be judged.
PROOF = Words("""proof preuve démonstration beweis demostración dimostrazione demonstração dowód доказательство
    证明 証明""")
ANSWER = Words("""answer ans réponse antwort ergebnis respuesta risposta resposta odpowiedź odp ответ відповідь
    antwoord svar rta rpta resp rép cevap yanıt výsledek odpověď wynik risultato vastaus jawab 답 答 答案 答え 正解
    정답""")
# What may stand beside one of those.
QUALIFIER = Words("""worked model final sample suggested correct official my short sketch outline alternative of
    éléments proposition esquisse idée de du della del zur proposta propuesta sugerida""")
RUBRIC = Words("rubric markscheme mark_scheme marking_scheme marking_guide bewertung критерии 评分标准 採点基準")
KEY = Words("""solutions answers answer_key key mark_scheme marking_scheme corrigé corrigés correction corrections
    réponses lösungen musterlösung* antworten soluciones respuestas soluzioni risposte soluções respostas gabarito
    rozwiązania odpowiedzi решения ответы uitwerkingen antwoorden facit fasit 答案 解答 lösningar lösningsförslag
    løsningsforslag ratkaisut megoldások výsledky cevaplar çözümler cevap_anahtarı solucionario ergebnisse 略解 解答例
    정답""")
BONUS = Words("""optional opcional optionnel facultatif bonus* extra_credit extra-credit zusatzaufgabe
    zusatzpunkte hors_barème punto_extra ponto_extra dodatkowe бонус* 附加题""")
HINT = Words("""hint* note remark indication* remarque hinweis* tipp bemerkung pista sugerencia ayuda nota
    suggerimento dica wskazówka uwaga указание подсказка замечание suggestion recall reminder nb rappel
    anmerkung observação osservazione aanwijzing tip tips ledning vihje nápověda ipucu útmutatás υπόδειξη
    提示 注 ヒント""")

# Marks, and which of them count.
MARKS = Words("""mark marks mks mk mrks point points pt pts p pkt punkt punkte punkten be punto puntos pto ptos punti
    ponto pontos valor valores val punkty punktów балл баллы балла баллов б очк* бал бали балів punt punten punts poäng
    poeng piste pistettä pisteen pont pontot bod body bodů bodov* boda puncte punct μονάδες điểm poin puan
    分 点 點 점""")
SCHEME = Words("""score* scoring barème punkte* bewertung puntuación puntaje baremo punteggi* pontuação cotaç*
    punktacja разбалловка оценк* normering 配点 分值""")
THRESHOLD = Words("""pass* least lose* penal* moins besteh* bestanden mindestens aprob* menos almeno superat* sufficien*
    zalicz* najmniej зачёт менее voldoende betyg* godkän* 及格 合格""")
# What else may follow a number in brackets.
MEASURE = Words("min* h hour* s m cm mm km kg g x y z n t i k a b c sf dp d st nd rd th")
TOTAL = Words("""total* out_of worth maximum maximal* max sur insgesamt gesamt* summe sobre razem łącznie suma
    всего итого максим* totaal 满分 总分 共 満点 合計 計""")
EACH = Words("""each questions_carry questions_are_worth per every apiece chaque chacun* par je jede* jeweils pro
    cada ciascun* ogni każd* po кажд* по elk* varje jokai* minden her κάθε 每 各""")
CHOOSE = Words("""answer attempt do solve complete choose select pick work submit best only any traite* choisi* choix
    répond* bearbeite* wähle* auswähl* beste* löse* elija* elegi* elige escog* escoj* conteste* responda* resuelv*
    resolver scegl* scelta svolg* risolv* escolh* resolva wybierz wybran* rozwiąż выбер* выбор любы* решите kies maak
    välj* besvara* valitse* vastaa vyber* seçin* cevapla* válassz* επιλέξτε 任选 选做 選択 選び 選ん""")
# Those of them that are seldom said of anything but a choice.
CHOICE = Words("""choose best lowest drop* either choisi* choix wähle* auswähl* elija* elegi* elige escog* escoj*
    scegl* scelta escolh* wybierz выбор 任选 选做 選択""")
NUMBERS = [
    Words("one un une eine einen uno una uma um jedno jedną одну один одно een 一"),
    Words("two deux zwei dos due dois duas dwa dwie две два двух twee två kaksi kahteen dvě iki két δύο 二 两"),
    Words("three trois drei tres tre trzy три трёх drie kolme* tři üç három hármat τρία 三"),
    Words("four quatre vier cuatro quattro quatro cztery четыре четырёх fyra neljä* čtyři dört négy* τέσσερα 四"),
    Words("five cinq fünf cinco cinque pięć пять пяти vijf fem viisi viiteen pět πέντε 五"),
    Words("six sechs seis sei sześć шесть шести zes 六"),
    Words("seven sept sieben siete sette sete siedem семь семи 七"),
    Words("eight huit acht ocho otto oito osiem восемь восьми 八"),
    Words("nine neuf neun nueve nove dziewięć девять 九"),
    Words("ten dix zehn diez dieci dez dziesięć десять 十"),
]
QUESTIONS = Words("""question* problem* exercise* tasks exercice* aufgabe* fragen ejercicio* pregunta* cuestion*
    eserciz* quesit* domand* exercício* quest* zada* pyta* задач* задани* вопрос* opgave* vragen uppgift*
    tehtäv* úloh* příklad* soru* feladat* θέματα 题 問""")
OR = Words("or ou oder oppure lub albo или або nebo veya eller tai vagy sau ή hoặc atau अथवा 或 または 또는")
OUT_OF = Words("of from out among parmi des sur von der aus de entre dei tra fra su das dos z spośród из van 题 問")
ALL = Words("all every both tous toutes alle todos todas tutti tutte wszystkie все 所有 全")

# Common in a language whose rules of choice can be read, and rare in any other.
COMMON = Words("""the and that with les une soit que dans pour und sie eine mit los las siguiente* che della con sia dei
    degli não uma seja się oraz jest dla niech что если или пусть из het een zijn 的 の""")

# What a sentence does.
TASK = Words("""find show prove evaluate compute calculate determine solve sketch explain simplify differentiate
    integrate state derive verify express describe construct estimate convert factor factorise factorize expand draw
    true_or_false give calcule* calcula calcular calculad montre* démontre* détermine* résou* trouve* donner donnez
    énonce* étudie* vérifie* exprime* justifie* déduire berechne* bestimme* zeige* beweise* löse* untersuche* begründe*
    skizziere* geben_sie demuestr* demostrar demonstre halla* halle encuentr* encontre encontrar determina determinar*
    resuelv* resolva resolver pruebe probar calcola* calcoli dimostra dimostrare dimostri trova* trovi risolv*
    stabilire mostra mostrar* mostre oblicz* wyznacz* udowodni* wykaż* wykaza* pokaż* pokaza* znajdź znaleźć rozwiąż
    zbada* найди* найти докаж* доказать вычисл* решит* покаж* определит* исследу* bereken bepaal bewijs toon spočt*
    vypoč* dokaž* najd* určete řešte ukažte bulun* hesapla* gösterin* çözün* ispatla* kanıtla* beräkna bestäm visa
    보이시오 증명하 解け 求 证明 计算 判断 示せ 証明 答えよ 구하""")
DEFINING = Words("""throughout denote* means stands_for assume suppose now_let defined notation convention* radians
    degrees decimal significant_fig* d.p s.f exact exactly simplest lowest_terms nearest refer_to on_note
    désigne* on_considère soit soient arrondi* bezeichne* sei seien runden denota* sea sean redonde* sia siano
    seja sejam niech oznacza* пусть обознач* 设 记 とする""")
LOOKS_BACK = Words("""hence deduce previous_part* preceding_part* last_part earlier_part* first_part
    your_answer_to your_answer_from your_answer_in your_answers_to your_answers_from your_result* this_result
    that_result these_results the_above_result* this_function this_matrix this_equation this_formula
    this_integral this_value these_values this_line this_point déduire précédent* folger* vorherig* deduzca
    deducir anterior* dedurre precedent* deduza poprzedni* предыдущ* 由此 前問""")
WORKING = Words("""we_get we_obtain we_have therefore thus and_so donc on_obtient somit folglich ergibt_sich por_tanto
    obtenemos quindi pertanto portanto temos dus zatem stąd tedy откуда получаем следовательно 所以 よって 따라서""")
LOOKS_AHEAD = Words("""for_the_rest in_the_rest for_the_remain* in_the_remain* for_the_next for_the_following
    for_parts in_parts for_questions in_questions for_problems in_problems the_next the_following_questions
    dans_la_suite dans_toute_la_suite pour_la_suite im_folgenden ab_jetzt a_partir_de_ahora nel_seguito далее""")
PICK_AN_OPTION = Words("""multiple_choice multiple-choice which_one which_of which_is select choose circle tick
    none_of qcm coche* kreuze* ankreuz* opción_correcta alternativa* risposta_corretta zaznacz
    выберите 选择题 选项 選べ""")
PROVE = Words("""prove show montre* démontre* zeige* beweise* demuestr* demostrar demonstre pruebe dimostra* mostr*
    udowodni* wykaż* докаж* доказать""")
CRITICISE = Words("""wrong error* flaw* mistake* criti* proposed incorrect erreur* fehler* falsch* errore erro
    błąd ошибк* 错 誤""")
FORMULAE = Words("""formula* formulae formule* formel* useful identit* constants appendix annexe anhang wzory
    формулы 公式""")

# What is said to the exam room.
ROOM = Words("""exam exams examination midterm quiz homework worksheet assignment calculator* notes notecard book
    books booklet phone* device* name names signature sign student* id candidate* invigilator* credit grade*
    score* page* pen pencil ink your_work* all_work* justify answers questions problems solutions due submit*
    hand_in allowed permitted honor honour integrity licen* copyright instructor university department semester
    instruction* directions rules time duration hours minutes marks examen épreuve durée calculatrice* document*
    autorisé* interdit* nom prénom barème consigne* rédaction copie* klausur* abgabe* hilfsmittel taschenrechner
    matrikel* blatt bearbeitungszeit hinweise minuten erlaubt nombre apellido* duración instrucciones
    calculadora* hoja* respuestas minutos horas esame cognome nome matricola istruzioni risposte tempo fogli*
    prova aluno* instruções respostas duração egzamin* kolokwium imię nazwisko czas minut* экзамен* фамилия имя
    группа время минут* калькулятор* tentamen naam 考试 考生 试卷 答题 姓名 学号 注意 試験 氏名 解答用紙 学籍""")
# Those of them that head its rules.
RULES = Words("instruction* directions rules notes consigne* hinweise instrucciones istruzioni instruções 注意")
FAREWELL = Words("""good_luck end_of turn_over left_blank extra_space scratch_work bon_courage bonne_chance
    tournez fin_du fin_de viel_erfolg viel_glück bitte_wenden suerte buon_lavoro boa_prova boa_sorte powodzenia
    удачи succes""")
