from hn_env import BatchBot


class Share1(BatchBot):
    def bid_batch(self, views):
        return views.purse * 1 // 57


class Share2(BatchBot):
    def bid_batch(self, views):
        return views.purse * 2 // 57


class Share3(BatchBot):
    def bid_batch(self, views):
        return views.purse * 3 // 57


class Share4(BatchBot):
    def bid_batch(self, views):
        return views.purse * 4 // 57


class Share5(BatchBot):
    def bid_batch(self, views):
        return views.purse * 5 // 57


class Share6(BatchBot):
    def bid_batch(self, views):
        return views.purse * 6 // 57


class Share7(BatchBot):
    def bid_batch(self, views):
        return views.purse * 7 // 57


class Share8(BatchBot):
    def bid_batch(self, views):
        return views.purse * 8 // 57


class Share9(BatchBot):
    def bid_batch(self, views):
        return views.purse * 9 // 57


class Share10(BatchBot):
    def bid_batch(self, views):
        return views.purse * 10 // 57


class Share11(BatchBot):
    def bid_batch(self, views):
        return views.purse * 11 // 57


class Share12(BatchBot):
    def bid_batch(self, views):
        return views.purse * 12 // 57


class Share13(BatchBot):
    def bid_batch(self, views):
        return views.purse * 13 // 57


class Share14(BatchBot):
    def bid_batch(self, views):
        return views.purse * 14 // 57


class Share15(BatchBot):
    def bid_batch(self, views):
        return views.purse * 15 // 57


class Share16(BatchBot):
    def bid_batch(self, views):
        return views.purse * 16 // 57


class Share17(BatchBot):
    def bid_batch(self, views):
        return views.purse * 17 // 57


class Share18(BatchBot):
    def bid_batch(self, views):
        return views.purse * 18 // 57


class Share19(BatchBot):
    def bid_batch(self, views):
        return views.purse * 19 // 57


class Share20(BatchBot):
    def bid_batch(self, views):
        return views.purse * 20 // 57


class Share21(BatchBot):
    def bid_batch(self, views):
        return views.purse * 21 // 57


class Share22(BatchBot):
    def bid_batch(self, views):
        return views.purse * 22 // 57


class Share23(BatchBot):
    def bid_batch(self, views):
        return views.purse * 23 // 57


class Share24(BatchBot):
    def bid_batch(self, views):
        return views.purse * 24 // 57


class Share25(BatchBot):
    def bid_batch(self, views):
        return views.purse * 25 // 57


class Share26(BatchBot):
    def bid_batch(self, views):
        return views.purse * 26 // 57


class Share27(BatchBot):
    def bid_batch(self, views):
        return views.purse * 27 // 57


class Share28(BatchBot):
    def bid_batch(self, views):
        return views.purse * 28 // 57


class Share29(BatchBot):
    def bid_batch(self, views):
        return views.purse * 29 // 57


class Share30(BatchBot):
    def bid_batch(self, views):
        return views.purse * 30 // 57


class Share31(BatchBot):
    def bid_batch(self, views):
        return views.purse * 31 // 57


class Share32(BatchBot):
    def bid_batch(self, views):
        return views.purse * 32 // 57


class Share33(BatchBot):
    def bid_batch(self, views):
        return views.purse * 33 // 57


class Share34(BatchBot):
    def bid_batch(self, views):
        return views.purse * 34 // 57


class Share35(BatchBot):
    def bid_batch(self, views):
        return views.purse * 35 // 57


class Share36(BatchBot):
    def bid_batch(self, views):
        return views.purse * 36 // 57


class Share37(BatchBot):
    def bid_batch(self, views):
        return views.purse * 37 // 57


class Share38(BatchBot):
    def bid_batch(self, views):
        return views.purse * 38 // 57


class Share39(BatchBot):
    def bid_batch(self, views):
        return views.purse * 39 // 57


class Share40(BatchBot):
    def bid_batch(self, views):
        return views.purse * 40 // 57


class Share41(BatchBot):
    def bid_batch(self, views):
        return views.purse * 41 // 57


class Share42(BatchBot):
    def bid_batch(self, views):
        return views.purse * 42 // 57


class Share43(BatchBot):
    def bid_batch(self, views):
        return views.purse * 43 // 57


class Share44(BatchBot):
    def bid_batch(self, views):
        return views.purse * 44 // 57


class Share45(BatchBot):
    def bid_batch(self, views):
        return views.purse * 45 // 57


class Share46(BatchBot):
    def bid_batch(self, views):
        return views.purse * 46 // 57


class Share47(BatchBot):
    def bid_batch(self, views):
        return views.purse * 47 // 57


class Share48(BatchBot):
    def bid_batch(self, views):
        return views.purse * 48 // 57


class Share49(BatchBot):
    def bid_batch(self, views):
        return views.purse * 49 // 57


class Share50(BatchBot):
    def bid_batch(self, views):
        return views.purse * 50 // 57


class Share51(BatchBot):
    def bid_batch(self, views):
        return views.purse * 51 // 57


class Share52(BatchBot):
    def bid_batch(self, views):
        return views.purse * 52 // 57


class Share53(BatchBot):
    def bid_batch(self, views):
        return views.purse * 53 // 57


class Share54(BatchBot):
    def bid_batch(self, views):
        return views.purse * 54 // 57


class Share55(BatchBot):
    def bid_batch(self, views):
        return views.purse * 55 // 57


class Share56(BatchBot):
    def bid_batch(self, views):
        return views.purse * 56 // 57
